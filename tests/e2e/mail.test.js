// Mail through Dovecot and Postfix. Only the OAuth provider is a mock.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chmodSync, readFileSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { inspect, launch, openPage, signIn } from "./support/browser.js";
import { Desk } from "./support/desk.js";
import { MailServers, PASSWORD, eventually } from "./support/mail-servers.js";

const servers = await new MailServers().start();
const browser = await launch();
after(() => Promise.all([browser.close(), servers.stop()]));

async function startDesk(t, config = `trusted_certificates = "${servers.certificate}"`) {
  const desk = await new Desk(`[mail]\npoll_seconds = 1\n${config}`).init().serve();
  t.after(() => desk.stop());
  return desk;
}

function connect(desk, address, more = {}) {
  const settings = { type: "email", address, imap: servers.server("imap", "starttls"), smtp: servers.server("smtp", "tls"), ...more };
  return desk.call("connect_channel", settings).channel.id;
}

function swaks(from, to, ...more) {
  execFileSync("swaks", ["--server", `127.0.0.1:${servers.ports.smtp}`, "--helo", "client.example", "--from", from, "--to", to, "--silent", "2", ...more]);
}

const mail = (subject, id = `Message-ID: <${subject}@example.com>\n`) => `From: maya@example.com\nTo: x@shop.example\nSubject: ${subject}\n${id}\nHello\n`;
const header = (raw, name) => raw.match(new RegExp(`^${name}: (.*)`, "m"))[1];
const status = (desk) => desk.call("list_integrations").integrations[0].status;
const receipts = (desk, filter) => desk.call("list_mail_receipts", filter).receipts;

function subjects(desk, status = "all") {
  const found = [];
  for (let page = 1, more = true; more; page++) {
    const { conversations, has_more } = desk.call("list_conversations", { status, page });
    found.push(...conversations.map((it) => it.untrusted_customer_content.subject));
    more = has_more;
  }
  return found.sort();
}

test("a mailbox is connected, a mail is answered, and the customer's answer joins the conversation", async (t) => {
  const [desk, page] = [await startDesk(t), await openPage(t, browser)];
  await page.goto(desk.url);
  await signIn(page);
  await page.getByRole("link", { name: "Connect a mailbox" }).click();
  await page.getByRole("link", { name: "Another server" }).click();
  await page.getByLabel("Address", { exact: true }).fill("support@shop.example");
  for (const [name, port, security] of [["Incoming", servers.ports.imaps, "TLS"], ["Outgoing", servers.ports.smtp, "STARTTLS"]]) {
    const fields = page.getByRole("group", { name });
    await fields.getByLabel("Host").fill("127.0.0.1");
    await fields.getByLabel("Port").fill(String(port));
    await fields.getByLabel("Security").selectOption(security);
    await fields.getByLabel("Password").fill(name === "Incoming" ? "wrong" : PASSWORD);
  }
  await inspect(page, "wide/mailbox");
  await page.getByRole("button", { name: "Connect" }).click();
  await page.getByRole("status").getByText(/The incoming server refused the sign-in.*Authentication failed/).waitFor();
  await page.getByText("Sending works").waitFor();
  await inspect(page, "wide/channel-failing");
  await page.getByRole("link", { name: "Edit" }).click();
  await page.getByRole("group", { name: "Incoming" }).getByLabel("Password").fill(PASSWORD);
  await page.getByRole("button", { name: "Save and test" }).click();
  await page.getByText("Receiving works").waitFor();

  swaks("maya@example.com", "support@shop.example", "--h-Subject", "My order", "--body", "Where is it?");
  const { conversation_id } = await eventually("the mail arrives", () => receipts(desk)[0], 10);
  await page.goto(`${desk.url}/conversations/${conversation_id}`);
  await page.getByLabel("Message", { exact: true }).fill("It ships **today**.");
  await page.getByLabel("Attach").setInputFiles({ name: "label.txt", mimeType: "text/plain", buffer: Buffer.from("1Z999") });
  await page.getByRole("button", { name: "Send", exact: true }).click();
  const reply = await eventually("the reply arrives", () => servers.mailsOf("maya@example.com")[0]);
  await page.locator(".delivery.sent").waitFor();
  assert.equal(header(reply, "Subject"), "Re: My order");
  assert.equal(header(reply, "In-Reply-To"), header(servers.mailsOf("support@shop.example")[0], "Message-Id"));
  assert.match(reply, /<strong>today<\/strong>[^]*filename="label.txt"/);

  swaks("maya@example.com", "support@shop.example", "--add-header", `In-Reply-To: ${header(reply, "Message-ID")}`, "--body", "Thank you!");
  await eventually("the answer arrives", () => receipts(desk).length === 2, 10);
  assert.equal(receipts(desk)[0].conversation_id, conversation_id);
  await eventually("both are marked as read", () => servers.files("support@shop.example").every((path) => path.endsWith("S")));
});

test("a real bounce marks the reply and brings the conversation back", async (t) => {
  const desk = await startDesk(t);
  connect(desk, "bounces@shop.example");
  const conversation_id = desk.deliver("gone@example.com", "Hello", "Anyone there?");
  assert.equal(desk.call("reply_to_conversation", { conversation_id, content: "Yes" }).delivered, true);
  await eventually("it bounces", () => desk.call("list_conversations", { failed_to_send: true }).conversations.length);
  const { messages } = desk.call("get_conversation", { conversation_id });
  assert.deepEqual([messages[1].delivery.status, messages[2].automatic, subjects(desk)], ["bounced", "bounce", ["Hello"]]);
  assert.match(messages[1].delivery.untrusted_customer_content.server_said, /unknown user/);
});

test("500 mails survive SIGKILL, an outage and new UIDs, with none lost and none doubled", async (t) => {
  const [desk, address] = [await startDesk(t), "load@shop.example"];
  const all = Array.from({ length: 500 }, (_, number) => `m${String(number).padStart(3, "0")}`);
  // Every fifth has no Message-ID, and every third was already opened by someone.
  const put = (from, to) => all.slice(from, to).forEach((name, n) => servers.put(address, mail(name, n % 5 ? undefined : ""), { flags: n % 3 ? undefined : "S" }));
  const stored = () => desk.call("list_conversations").conversations[0]?.number ?? 0;
  put(0, 300);
  connect(desk, address);
  const killedAt = [];
  while (killedAt.length < 3) {
    await eventually("more is stored", () => stored() > (killedAt.at(-1) ?? 0) || stored() === 300);
    await desk.crashAndRestart(() => killedAt.push(stored()));
  }
  assert.ok(killedAt[0] < 300, `the first kill came in the middle: ${killedAt}`);

  await servers.stopDovecot();
  put(300, 400);
  await eventually("the outage shows", () => status(desk) === "failing");
  await servers.startDovecot();
  await eventually("it catches up", () => stored() === 400 && status(desk) === "working", 90);
  assert.deepEqual(receipts(desk, { outcome: "duplicate" }), []);

  const maildir = servers.maildir(address);
  const validity = () => readFileSync(join(maildir, "dovecot-uidlist"), "utf8").match(/ V(\d+)/)[1];
  const before = validity();
  await servers.stopDovecot();
  readdirSync(maildir).filter((name) => /^dovecot(-uidlist|\.)/.test(name)).forEach((name) => rmSync(join(maildir, name)));
  put(400, 500);
  await servers.startDovecot();
  await eventually("the rescan begins", () => receipts(desk, { outcome: "duplicate" }).length, 90);
  await desk.crashAndRestart();
  await eventually("the rescan ends", () => receipts(desk, { page: 18 }).length === 50, 90);
  assert.notEqual(validity(), before);
  assert.deepEqual([subjects(desk), servers.files(address).length], [all, 500]);
});

test("old mail is read as far back as asked and answered by nothing, and junk goes to Spam", async (t) => {
  const [desk, address] = [await startDesk(t), "old@shop.example"];
  const daysAgo = (days) => new Date(Math.floor(Date.now() / 1000 - days * 86_400) * 1000);
  const [recent, from] = [daysAgo(2), (sender, subject) => mail(subject).replace("maya", sender)];
  servers.put(address, from("ana", "ancient"), { date: daysAgo(9) });
  servers.put(address, from("ana", "recent"), { date: recent });
  servers.put(address, from("ana", "answered"), { date: recent, flags: "RS" });
  servers.put(address, from("ana", "deleted"), { date: recent, flags: "T" });
  servers.put(address, from("ana", "junk"), { folder: ".Unwanted" });
  connect(desk, address, { read_back_days: 7, acknowledgement: "Got it" });
  await eventually("the old mail is read", () => receipts(desk).length === 3);
  assert.equal(desk.call("list_conversations").conversations[0].created_at, recent.toISOString());
  servers.put(address, from("ana", "moved-in"), { date: daysAgo(30) });
  servers.put(address, from("ben", "new"));
  await eventually("new mail is acknowledged", () => servers.mailsOf("ben@example.com").length);
  assert.deepEqual(["open", "resolved", "spam"].map((status) => subjects(desk, status)), [["moved-in", "new", "recent"], ["answered"], ["junk"]]);
  assert.deepEqual(servers.mailsOf("ana@example.com"), []);
  servers.put(address, from("ana", "junk"));
  await eventually("what is moved out of junk is rescued", () => subjects(desk, "open").includes("junk"));
});

test("a broken, a huge and an unfetchable mail each leave a receipt and hold up nothing", async (t) => {
  const [desk, address] = [await startDesk(t), "bad@shop.example"];
  servers.put(address, "This is no mail.");
  servers.put(address, mail("huge") + `${"x".repeat(1023)}\n`.repeat(51 * 1024));
  const locked = servers.put(address, mail("locked"), { flags: "" });
  chmodSync(locked, 0);
  connect(desk, address);
  await eventually("the first is seen", () => receipts(desk).length);
  servers.put(address, mail("good"));
  await eventually("the good one arrives", () => subjects(desk).length && receipts(desk, { outcome: "failed" }).length === 3, 90);
  const failure = (words) => receipts(desk, { outcome: "failed" }).find(({ reason }) => reason.includes(words));
  assert.equal(failure("larger than 50 MB").untrusted_customer_content.subject, "huge");

  chmodSync(locked, 0o600);
  desk.call("retry_mail", { receipt_id: failure("could not be fetched").id });
  await eventually("the retry fetches it", () => subjects(desk).length === 2);
  assert.deepEqual([subjects(desk), failure("could not be fetched")], [["good", "locked"], undefined]);
  assert.deepEqual(receipts(desk, { outcome: "duplicate" }), []);
});

test("a server that cannot IDLE is polled", async (t) => {
  await servers.stopDovecot();
  await servers.startDovecot("imap_capability = IMAP4rev1");
  t.after(() => servers.stopDovecot().then(() => servers.startDovecot()));
  const desk = await startDesk(t);
  connect(desk, "polled@shop.example");
  for (const [index, subject] of ["first", "second"].entries()) {
    servers.put("polled@shop.example", mail(subject));
    await eventually(`the ${subject} arrives`, () => receipts(desk).length > index, 10);
  }
});

test("a certificate that is not trusted stops both directions", async (t) => {
  const desk = await startDesk(t, "");
  const { checks } = desk.call("test_channel", { channel_id: connect(desk, "untrusted@shop.example") });
  assert.deepEqual(checks.map(({ reason }) => reason), ["incoming", "outgoing"].map((it) => `The ${it} server has a certificate that is not trusted.`));
});

test("a Gmail mailbox is connected by signing in, and then uses XOAUTH2 both ways", async (t) => {
  const { url } = servers.provider;
  const client = `[mail.google]\nclient_id = "desk"\nclient_secret = "hush"\nauthorize_url = "${url}/authorize"\ntoken_url = "${url}/token"`;
  const [desk, page] = [await startDesk(t, `trusted_certificates = "${servers.certificate}"\n${client}`), await openPage(t, browser)];
  await page.goto(`${desk.url}/settings/channels/new?provider=google`);
  await signIn(page);
  await page.getByLabel("Address", { exact: true }).fill("oauth@shop.example");
  await inspect(page, "wide/mailbox-gmail");
  await page.getByText("Servers", { exact: true }).click();
  for (const [name, port] of [["Incoming", servers.ports.imaps], ["Outgoing", servers.ports.smtps]]) {
    await page.getByRole("group", { name }).getByLabel("Host").fill("127.0.0.1");
    await page.getByRole("group", { name }).getByLabel("Port").fill(String(port));
  }
  await page.getByRole("button", { name: "Connect" }).click();
  await page.getByText("Receiving works").waitFor();
  await page.getByText("Sending works").waitFor();
  assert.match(readFileSync(join(servers.home, "dovecot.log"), "utf8"), /user=<oauth@shop.example>, method=XOAUTH2/);
});

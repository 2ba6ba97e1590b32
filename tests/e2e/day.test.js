// A day's work in the inbox, by keyboard alone, with replies going through Postfix.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { inspect, launch, openPage, signIn } from "./support/browser.js";
import { Desk, OWNER } from "./support/desk.js";
import { activate, command, follow, press, tabTo } from "./support/keyboard.js";
import { MailServers, eventually } from "./support/mail-servers.js";

const NOOR = { email: "noor@example.com", password: OWNER.password };
const GIF = "R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7";
const servers = await new MailServers().start();
const browser = await launch();
after(() => Promise.all([browser.close(), servers.stop()]));

/** A desk with a mailbox and two members, and a conversation for each subject. */
async function morning(t, ...subjects) {
  const desk = await new Desk(`[mail]\ntrusted_certificates = "${servers.certificate}"`).init().serve();
  t.after(() => desk.stop());
  desk.run(["member", "add", "--email", NOOR.email, "--name", "Noor Haddad", "--role", "agent", "--password-stdin"], NOOR.password);
  desk.call("connect_channel", { type: "email", address: "support@shop.example", smtp: servers.server("smtp", "tls") });
  const write = (subject, body = "Hello", headers = "") => {
    const name = subject.split(" ")[0];
    return desk.deliver(`${name} <${name.toLowerCase()}@example.com>`, subject, body, `References: <${name}@example.com>\n${headers}`);
  };
  const open = async (who = OWNER, path = "/inbox", options = {}) => {
    const page = await openPage(t, browser, options);
    await page.goto(desk.url + path);
    await signIn(page, who);
    await page.waitForLoadState();
    return page;
  };
  return { desk, write, open, ids: subjects.map((subject) => write(subject)) };
}

const sees = (page, selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
const counts = (page, view, count) => page.locator(`.item-${view} .count`, { hasText: new RegExp(`^${count}$`) }).waitFor();
const subjectsIn = (page) => page.locator(".row a > [dir]:not(.dim)").allInnerTexts();
const mailTo = (address) => eventually(`a mail to ${address}`, () => servers.mailsOf(address)[0]);

test("the queue is sorted: junk out and back, a view saved, the rest walked and triaged", async (t) => {
  const { desk, write, open } = await morning(t, "Ada asks", "Seo offer", "Real customer", "Crypto offer", "Ben asks");
  const page = await open();
  await sees(page, ".health", /Channels work\s*Last mail just now/);
  await counts(page, "unassigned", 5);

  await press(page, "ArrowDown ArrowDown x ArrowDown ArrowDown X !");
  await counts(page, "open", 2);
  await sees(page, ".toast", "3 conversations");
  await follow(page, "z");
  await counts(page, "open", 5);
  await press(page, "ArrowDown ArrowDown J J !");
  await counts(page, "open", 2);
  await Promise.all([page.waitForEvent("load"), command(page, "go to spam")]);
  await Promise.all([page.waitForEvent("load"), activate(page.getByRole("link", { name: "Real customer" }))]);
  await follow(page, "!");
  assert.equal(desk.call("get_conversation", { conversation_id: write("Real again") }).conversation.status, "open");

  await Promise.all([page.waitForEvent("load"), command(page, "go to open")]);
  assert.deepEqual(await subjectsIn(page), ["Ada asks", "Real customer", "Ben asks"]);
  for (const keys of ["j", "j", "k"]) await follow(page, keys);
  await sees(page, "#subject", "Ada asks");
  await press(page, "a n o Enter");
  await sees(page, ".change", "Assigned to Noor Haddad");
  await press(page, "p u Enter");
  await sees(page, ".row:has([aria-current])", "Urgent");
  await press(page, "s ArrowDown ArrowDown Enter");
  await sees(page, ".properties", "They write");
  await follow(page, "j");
  await sees(page, "#subject", "Real customer");
  write("Ada asks", "Any news?");
  await counts(page, "open", 3);

  await press(page, "v");
  await tabTo(page.getByLabel("Priority", { exact: false }).and(page.locator("select")));
  await press(page, "u");
  await Promise.all([page.waitForEvent("load"), activate(page.getByRole("button", { name: "Apply" }))]);
  await press(page, "v");
  await tabTo(page.getByLabel("Name of the view"));
  await page.keyboard.type("On fire\n");
  await sees(page, ".item-view", /On fire\s*1/);
  await page.waitForLoadState();
  await press(page, "?");
  await sees(page, ".palette button", /Filter, or save a view\s*V/);
});

test("a long mail is read from its first unread message, with files shown in place", async (t) => {
  const { desk, write, open, ids } = await morning(t, "Ada asks");
  desk.call("update_contact", { contact_id: 1, custom_attributes: { plan: "Gold" } });
  desk.deliver("ada@example.com", "An older matter", "Hello");
  const page = await open(OWNER, `/conversations/${ids[0]}`);
  await sees(page, ".details", /Plan\s*Gold[^]*An older matter/);
  await page.goto(`${desk.url}/inbox`);
  const file = (type, name, content) => `--p\nContent-Type: ${type}; name=${name}\nContent-Transfer-Encoding: base64\n\n${content}\n`;
  const files = file("image/gif", "crack.gif", GIF) + file("application/pdf", "bill.pdf", btoa("%PDF-1.4")) + file("audio/wav", "call.wav", btoa("RIFF"));
  write("Ada asks", `--p\n\nFirst unread.\n\nOn Monday, Sam wrote:\n> Our earlier words\n${files}--p--`, "Content-Type: multipart/mixed; boundary=p\n");
  write("Ada asks", `שלום, איפה ההזמנה שלי?\n${"More.\n".repeat(80)}`);
  await page.reload();
  await follow(page, "j");
  const top = (await page.getByText("First unread.").boundingBox()).y;
  assert.ok(top > 0 && top < 700, `it stands at ${top}`);
  await inspect(page, "wide/files");
  assert.equal(await page.getByAltText("crack.gif").evaluate((image) => image.decode().then(() => image.naturalWidth)), 1);
  await tabTo(page.locator("audio"));
  await activate(page.locator("summary", { hasText: "Show bill.pdf" }));
  await page.getByTitle("bill.pdf").waitFor();
  await activate(page.getByText("Quoted text"));
  await page.getByText("Our earlier words").waitFor();
  const [download] = await Promise.all([page.waitForEvent("download"), activate(page.getByRole("link", { name: "Original" }).last())]);
  assert.match(download.suggestedFilename(), /\.eml$/);
  const sides = await page.locator(".text").last().evaluate((text) => {
    const range = new Range();
    range.setStart(text.firstChild, 0);
    range.setEnd(text.firstChild, 4);
    return [range.getBoundingClientRect().right, text.getBoundingClientRect().right];
  });
  assert.equal(Math.round(sides[0]), Math.round(sides[1]), "Hebrew begins at the right");
});

test("a reply is formatted, copied, sent, taken back, and sent for good", async (t) => {
  const { open } = await morning(t, "Cora asks", "Dev asks");
  const page = await open();
  await follow(page, "j");
  await press(page, "r Control+b");
  await page.keyboard.type("Today");
  await press(page, "End");
  await command(page, "format: list");
  await page.keyboard.type("one\n- ");
  await command(page, "format: link");
  await page.keyboard.type("https://shop.example/a");
  for (const [type, name] of [["paste", "shot.gif"], ["drop", "label.gif"]]) {
    await page.locator("textarea:visible").evaluate((text, [type, name]) => {
      const data = new DataTransfer();
      data.items.add(new File([name], name, { type: "image/gif" }));
      const options = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
      text.dispatchEvent(type === "paste" ? new ClipboardEvent(type, options) : new DragEvent(type, options));
    }, [type, name]);
    await sees(page, ".uploads", name);
  }
  await sees(page, ".addressee", "To cora@example.com");
  await command(page, "add cc");
  await page.keyboard.type("copied@example.com");
  await press(page, "Tab");
  await page.keyboard.type("hidden@example.com\n");
  await inspect(page, "wide/writing");
  await follow(page, "Control+Enter");
  await sees(page, "#subject", "Dev asks");
  await inspect(page, "wide/sending");
  await follow(page, "z");
  assert.equal(await page.locator("textarea:visible").inputValue(), "**Today**\n- one\n- [text](https://shop.example/a)");
  await press(page, "r");
  await follow(page, "Control+Enter");

  await press(page, "r");
  await page.keyboard.type("Good morning");
  await command(page, "send later");
  await follow(page, "Enter");
  await sees(page, ".scheduled", /Good morning[^]*Sends .*09:00/);
  const sent = await mailTo("cora@example.com");
  await mailTo("hidden@example.com");
  for (const part of [/<strong>Today/, /<li>one/, /shot\.gif/, /label\.gif/, /^Cc: .*copied@/m]) assert.match(sent, part);
  assert.deepEqual([sent.includes("hidden@"), servers.mailsOf("cora@example.com").length, servers.mailsOf("dev@example.com").length], [false, 1, 0]);
});

test("two members see each other, cannot answer twice, and hand over by a mention", async (t) => {
  const { open, ids } = await morning(t, "Eve asks");
  const address = `/conversations/${ids[0]}`;
  const [sam, noor] = [await open(OWNER, address), await open(NOOR)];
  await sees(noor, ".row", "Sam is viewing");
  await press(sam, "r");
  await sam.keyboard.type("My long answer");
  await follow(noor, "j");
  await sees(noor, ".visits", "Sam is replying");

  await press(noor, "n");
  await noor.keyboard.type("I rang her, @s\nso wait.");
  await inspect(noor, "wide/note");
  await follow(noor, "Control+Enter");
  await sees(sam, ".note", "I rang her, @Sam so wait.");
  await sam.keyboard.type(", still typing");
  await follow(sam, "Control+Enter");
  await sees(sam, ".composer .alert", /./);
  await inspect(sam, "wide/stopped");
  assert.equal(await sam.locator(".reply").count(), 0);
  const phone = await open(OWNER, address);
  assert.equal(await phone.locator("textarea:visible").inputValue(), "My long answer, still typing");

  await Promise.all([noor.waitForEvent("load"), command(noor, "go to mine")]);
  await press(sam, "Escape n Control+a");
  await sam.keyboard.type("Thanks, @Noor Haddad.");
  await follow(sam, "Control+Enter");
  await counts(noor, "bell", 1);
  await command(noor, "go to notifications");
  await sees(noor, ".row.unread", "Sam mentioned you in #1");
});

test("more tabs than a browser has connections all follow a new mail, and the browser tells of an assignment", async (t) => {
  const { desk, write, open } = await morning(t);
  const first = await open(OWNER, "/inbox", { permissions: ["notifications"] });
  const tabs = [first, ...(await Promise.all(Array.from({ length: 7 }, () => first.context().newPage())))];
  await first.context().addInitScript(() => {
    window.Notification = Object.assign(function (title) { window.told = title; }, { permission: "granted" });
  });
  for (const tab of tabs) await tab.goto(`${desk.url}/inbox`);
  const id = write("Fay asks");
  await Promise.all(tabs.map((tab) => sees(tab, ".row.unread", "Fay asks")));
  const noor = await open(NOOR, `/conversations/${id}`);
  await press(noor, "a s Enter");
  await Promise.all(tabs.map((tab) => counts(tab, "mine", 1)));
  assert.equal(await first.evaluate(() => window.told), "Noor Haddad assigned #1 to you");
});

test("a message is forwarded, and the answer comes back for the team alone", async (t) => {
  const { desk, open } = await morning(t, "Gus asks");
  const page = await open();
  await follow(page, "j");
  await press(page, "f");
  await page.keyboard.type("supplier@example.com\nIs this yours?");
  await follow(page, "Control+Enter");
  const id = (await mailTo("supplier@example.com")).match(/^Message-ID: (.*)/m)[1];
  desk.deliver("supplier@example.com", "Re: Gus asks", "Ours, sadly.", `In-Reply-To: ${id}\n`);
  await sees(page, ".note", /for the team only[^]*Ours, sadly/);
  assert.deepEqual(servers.mailsOf("gus@example.com"), []);
});

test("conversations are merged and split, contacts merged and changed", async (t) => {
  const { open } = await morning(t, "Hal asks", "Ida asks");
  const page = await open();
  for (const keys of ["j", "j", "m 1 Enter"]) await follow(page, keys);
  await sees(page, "#subject", "Hal asks");
  assert.equal(await page.locator(".message").count(), 2);

  await activate(page.getByLabel("Forward or split this message").last());
  await press(page, "ArrowDown");
  await page.keyboard.type("Apart again");
  await follow(page, "Enter");
  await sees(page, "#subject", /Apart again\s*#3/);
  await command(page, "change contact");
  await page.keyboard.type("ida@example.com");
  await follow(page, "Enter");
  await sees(page, ".contact h2", "Ida");

  await Promise.all([page.waitForEvent("load"), command(page, "open the contact")]);
  await press(page, "m");
  await page.keyboard.type("hal@example.com");
  for (const keys of ["Enter", "Enter"]) await follow(page, keys);
  await sees(page, "main", /Hal asks[^]*Also known as hal@example.com/);
});

test("everyone who matches a misspelt search gets a personal reply, and the reports lead to them", async (t) => {
  const { open } = await morning(t, "Jo parachute", "Kit parachute", "Lea tent");
  const page = await open();
  await page.keyboard.type("/parachtue");
  await follow(page, "Enter");
  await press(page, "j J");
  await follow(page, "r");
  await page.keyboard.type("Hello {{first_name}}, do not jump yet.");
  await follow(page, "Tab Enter");
  await sees(page, ".records", "Hello Kit, do not jump yet.");
  await Promise.all([page.waitForEvent("load"), activate(page.getByRole("button", { name: "Send as previewed" }))]);
  assert.deepEqual(await page.locator(".records .chip").allInnerTexts(), ["Sent", "Sent"]);
  assert.match(await mailTo("jo@example.com"), /Hello Jo, do not/);

  await Promise.all([page.waitForEvent("load"), command(page, "go to reports")]);
  await follow(page, "v Enter");
  await Promise.all([page.waitForEvent("load"), activate(page.getByRole("link", { name: /New conversations\s*3/ }))]);
  assert.equal(await page.locator(".row").count(), 3);
});

test("a first load takes under 60 KB of script and style", async (t) => {
  const { desk, ids } = await morning(t, "Max asks");
  const page = await openPage(t, browser);
  await page.goto(`${desk.url}/conversations/${ids[0]}`);
  await signIn(page);
  await page.waitForLoadState();
  const files = await page.evaluate(() => performance.getEntriesByType("resource").filter(({ name }) => /\.(js|css)$/.test(name)).map((file) => file.encodedBodySize));
  const bytes = files.reduce((sum, size) => sum + size);
  t.diagnostic(`${bytes} bytes in ${files.length} files`);
  assert.ok(bytes < 60_000 && !files.includes(0));
});

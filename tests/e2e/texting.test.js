// Texts and campaigns through the real executable, with inbound calls signed by Twilio's SDK.

import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { SCREENS, inspect, launch, openPage, signIn } from "./support/browser.js";
import { Desk } from "./support/desk.js";
import { ACCOUNT, callWebhook, startTwilio } from "./support/twilio.js";

const browser = await launch();
after(() => browser.close());
const sms = (MessageSid, Body, From = "+15555550123") => ({ MessageSid, Body, From, To: ACCOUNT.number });
const newest = (desk) => desk.call("list_conversations").conversations[0].id;

async function start(t) {
  const [desk, api] = [await new Desk('network.allow_private = ["127.0.0.1/32"]').init().serve(), await startTwilio()];
  // Commands then know the port too.
  desk.listenOn(new URL(desk.url).host);
  t.after(() => Promise.all([desk.stop(), api.close()]));
  return { desk, api, connect: (more) => desk.call("connect_channel", { type: "twilio", ...ACCOUNT, api_url: api.url, ...more }).channel };
}

async function open(t, desk, path, screen) {
  const page = await openPage(t, browser, screen);
  await page.goto(`${desk.url}/${path}`);
  await signIn(page);
  return page;
}

test("what the SDK signs is taken behind a proxy, with or without the port, and nothing else is", async (t) => {
  const { desk, connect } = await start(t);
  const behindProxy = desk.url;
  await desk.crashAndRestart(() => (desk.config += '\npublic_url = "https://desk.example"'));
  const path = new URL(connect().webhook_url).pathname;
  const call = async (fields, signedUrl, token) => (await callWebhook(behindProxy + path, fields, { signedUrl, token })).status;
  const odd = { ...sms("SM2", " ünï+code & 📦\n"), Digits: ["5678", "1234"], empty: "", aLower: "1" };
  assert.equal(await call(sms("SM1", "Hello"), `https://desk.example${path}`), 200);
  assert.equal(await call(odd, `https://desk.example:443${path}`), 200);
  assert.equal(await call(sms("SM3", "Forged"), `https://desk.example${path}`, "another token"), 403);
  assert.equal(await call(sms("SM4", "Elsewhere"), `https://other.example${path}`), 403);
  const { messages } = desk.call("get_conversation", { conversation_id: newest(desk) });
  assert.deepEqual(messages.map((it) => it.untrusted_customer_content.content), ["Hello", "ünï+code & 📦"]);
});

test("an owner connects a number, uploads a list, sends a campaign and answers its answer", async (t) => {
  const { desk, api } = await start(t);
  const page = await open(t, desk, "settings/channels");
  await page.getByRole("link", { name: "Twilio" }).click();
  for (const [name, value] of Object.entries({ ...ACCOUNT, api_url: api.url })) await page.locator(`[name=${name}]`).fill(value);
  await page.getByRole("button", { name: "Connect" }).click();
  await page.getByText("The provider accepts the account").waitFor();
  await inspect(page, "texting/connected");
  const webhook = await page.locator(".snippet pre").innerText();

  await page.goto(`${desk.url}/campaigns/lists`);
  const form = page.getByRole("form", { name: "From a file" });
  await form.getByLabel("Name", { exact: true }).fill("Fair");
  await form.getByLabel("CSV file").setInputFiles({ name: "fair.csv", mimeType: "text/csv", buffer: Buffer.from("Name;Mobile;E-Mail\nMira Sol;(202) 555-0123;\nJo;;jo@example.com") });
  await form.getByLabel("Country").fill("US");
  await form.getByRole("button", { name: "Upload" }).click();
  await page.getByText("2 contacts").waitFor();

  await page.goto(`${desk.url}/campaigns/new`);
  await page.getByLabel("Name").fill("Open day");
  await page.getByRole("textbox", { name: "Message" }).fill("Hi {{first_name}}, we are open on Sunday. Answer STOP to opt out.");
  await page.getByLabel("Quiet until").fill("21:00");
  await page.getByLabel("Campaign tags").fill("events");
  await inspect(page, "texting/editor");
  await page.getByRole("button", { name: "Save and preview" }).click();
  await page.getByText("1 skipped: The contact has no phone number.").waitFor();
  await inspect(page, "texting/preview");
  await page.getByRole("button", { name: "Send to 1 contact" }).click();
  await page.getByText("2 of 2 done").waitFor();
  assert.deepEqual(api.sent.map((it) => [it.To, it.Body]), [["+12025550123", "Hi Mira, we are open on Sunday. Answer STOP to opt out."]]);

  await callWebhook(api.sent[0].StatusCallback, { MessageSid: api.sent[0].sid, MessageStatus: "delivered" });
  await callWebhook(webhook, sms("SM1", "From when?", "+12025550123"));
  await page.getByRole("link", { name: "Skipped" }).click();
  await page.getByRole("link", { name: "Delivered" }).waitFor();
  await inspect(page, "texting/results");
  await inspect(await open(t, desk, new URL(page.url()).pathname.slice(1), SCREENS.phone), "texting/results-phone");
  await page.getByRole("link", { name: "Answered" }).click();
  await page.getByRole("link", { name: "From when?" }).click();
  await page.getByLabel("Message", { exact: true }).fill("From eleven.");
  await page.keyboard.press("Control+Enter");
  await page.locator(".delivery.sent").waitFor({ timeout: 30_000 });
  await inspect(page, "texting/answer");
  assert.equal(api.sent[1].Body, "From eleven.");
});

test("once WhatsApp's window has closed, the composer says so and offers the templates", async (t) => {
  const { desk, api, connect } = await start(t);
  const To = `whatsapp:${ACCOUNT.number}`;
  await callWebhook(connect({ number: To }).webhook_url, { ...sms("SM1", "Any news?", "whatsapp:+15555550123"), To, ProfileName: "Mira" });
  const page = await open(t, desk, `conversations/${newest(desk)}`);
  await page.getByText("Free text until").waitFor();
  using database = new DatabaseSync(`${desk.home}/helpdesk-data/helpdesk.db`, { timeout: 5000 });
  database.exec("UPDATE texts SET written_at = written_at - 25 * 3600000");
  await page.reload();
  await page.getByText("Approved templates").click();
  await page.getByRole("button", { name: "we have news" }).click();
  await page.keyboard.type("Mira");
  await inspect(page, "texting/window");
  await page.keyboard.press("Control+Enter");
  await page.locator(".delivery.sent").waitFor({ timeout: 30_000 });
  assert.deepEqual([api.sent[0].ContentSid, api.sent[0].ContentVariables], ["HX1", '{"1":"Mira"}']);
});

test("a campaign to 10,000 that is killed midway sends nobody two, accounts for all, and holds up no reply", { timeout: 600_000 }, async (t) => {
  const { desk, api, connect } = await start(t);
  const channel = connect();
  const list_id = desk.call("create_contact_list", { name: "All", contact_ids: [] }).list.id;
  for (let first = 0; first < 10_000; first += 500) {
    desk.call("add_to_contact_list", { list_id, people: Array.from({ length: 500 }, (_, n) => ({ phone_number: `+${15550000000 + first + n}` })) });
  }
  const draft = { name: "Big", list_id, channel_id: channel.id, content: "Sale", per_minute: 60_000, quiet_hours: { start: "00:00", end: "00:00" } };
  const campaign = { campaign_id: desk.call("create_campaign_draft", draft).campaign.id };
  await callWebhook(channel.webhook_url, sms("SM1", "Hello"));
  const [conversation, token] = [newest(desk), desk.run(["token", "create", "--label", "Agent", "--tier", "send"])];
  desk.call("start_campaign", { ...campaign, idempotency_key: "once" });

  // With the campaign's messages left unanswered, a reply that queued behind them would never leave.
  const [midway, released] = [Promise.withResolvers(), Promise.withResolvers()];
  api.taken = (message) => message.Body === "Sale" && api.sent.length > 5_000 && (midway.resolve(), released.promise);
  await midway.promise;
  const request = { method: "POST", headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" }, body: '{"content": "Direct"}' };
  assert.equal((await (await fetch(`${desk.url}/api/v1/conversations/${conversation}/replies`, request)).json()).delivered, true);
  await desk.crashAndRestart(released.resolve);

  while (api.sent.length < 9_990 || desk.call("get_campaign", campaign).campaign.status !== "completed") await sleep(500);
  const { results } = desk.call("get_campaign", campaign).campaign;
  const reached = api.sent.filter((it) => it.Body === "Sale").map((it) => it.To);
  assert.equal(new Set(reached).size, reached.length);
  assert.deepEqual([results.recipients, results.sent + results.unknown], [10_000, 10_000]);
  assert.ok(results.unknown >= 1 && results.unknown <= 8 && reached.length >= results.sent, JSON.stringify(results));
});

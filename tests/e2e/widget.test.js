// The customer's side, from a shop's page on another origin that has hostile styles and a strict policy.
import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { after, test } from "node:test";
import { gzipSync } from "node:zlib";
import { SCREENS, inspect, launch, openPage, signIn } from "./support/browser.js";
import { CLIENTS } from "./support/clients.js";
import { Desk } from "./support/desk.js";
import { follow, press } from "./support/keyboard.js";
import { eventually } from "./support/mail-servers.js";

const browser = await launch(["--test-third-party-cookie-phaseout"]);
after(() => browser.close());
const STYLE = "body { font: 30px serif } div, button, iframe, b, svg, helpdesk-chat { display: none !important; color: red !important }";
const PIXEL = Buffer.from("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==", "base64");

/** `localhost` is another site than the desk's `127.0.0.1`. The query's `identity` goes into the script tag. */
async function openShop(t) {
  const desk = await new Desk().init("Fernhill Outdoor").serve();
  desk.listenOn(new URL(desk.url).host);
  desk.call("add_knowledge_text", { name: "Returns", body: "Send unused gear back within 30 days for a full refund.", audience: "customers" });
  const { embed_code, widget_id } = desk.call("get_widget_settings").widget;
  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url, "http://localhost");
    if (pathname === "/style.css") return response.setHeader("content-type", "text/css").end(STYLE);
    const tag = embed_code.replace(" defer", ` data-identity="${searchParams.get("identity") ?? ""}" defer`);
    const form = `<form method="post" action="${desk.url}/contact"><input name="email" aria-label="Email"><input name="message" aria-label="Message"><input type="hidden" name="next" value="/thanks"><input type="submit"></form>`;
    response.setHeader("content-security-policy", `default-src 'self'; script-src ${desk.url}; connect-src ${desk.url}; frame-src ${desk.url}; require-trusted-types-for 'script'`);
    response.setHeader("content-type", "text/html; charset=utf-8");
    response.end(`<!doctype html><html lang="en"><meta name="viewport" content="width=device-width"><title>Shop</title><link rel="stylesheet" href="/style.css"><main><h1>Shop</h1>${pathname === "/form" ? form : tag}</main>`);
  }).listen(0, "127.0.0.1");
  t.after(() => [server.close().closeAllConnections(), desk.stop()]);
  await once(server, "listening");
  return { desk, widget_id, shop: `http://localhost:${server.address().port}` };
}

async function visit(t, address, options) {
  const page = await openPage(t, browser, options);
  await page.goto(address);
  const chat = page.frameLocator("iframe[title=Chat]");
  const launcher = page.getByRole("button", { name: /^Chat/ });
  const say = async (text) => [await chat.getByLabel("Message", { exact: true }).fill(text), await press(page, "Enter")];
  return { page, chat, launcher, say, sees: (text) => chat.getByRole("log").getByText(text).waitFor() };
}

const newest = (desk) => desk.call("list_conversations", { status: "all" }).conversations[0];

test("a visitor gets an article, asks for a person, is answered from the inbox and over MCP, and rates, all by keyboard", async (t) => {
  const { desk, shop } = await openShop(t);
  desk.call("set_ratings", { enabled: true });
  const { page, chat, launcher, sees } = await visit(t, shop);
  await launcher.waitFor();
  await press(page, "Tab Enter");
  await chat.getByText("Write to Fernhill Outdoor here.").waitFor();
  await page.keyboard.type("Can I send unused gear back for a refund?\n");
  await sees("within 30 days");
  await sees(/^Automatic answer/);
  await inspect(page, "widget/article");
  await press(page, "Shift+Tab Enter");
  await sees("a person on our team");
  await chat.getByText("Leave your email").waitFor();
  await press(page, "Shift+Tab Shift+Tab");
  await page.keyboard.type("jo@example.com\n");
  await chat.getByText("If you go, we reply to jo@example.com").waitFor();

  const inbox = await openPage(t, browser);
  await inbox.goto(desk.url);
  await signIn(inbox);
  await inbox.getByRole("link", { name: "Handed over" }).click();
  await inbox.locator("#subject").waitFor();
  await page.keyboard.type("It is a tent");
  await inbox.locator("#thread").getByText("The visitor is typing").waitFor();
  await press(page, "Enter");
  await inbox.locator("#entries").getByText("It is a tent").waitFor();
  await inbox.getByLabel("Message", { exact: true }).fill("Tents **too**, Jo.");
  await chat.getByText("Typing…").waitFor();
  await inspect(inbox, "widget/in-the-inbox");
  await follow(inbox, "Control+Enter");
  await sees("Tents too, Jo.");

  await press(page, "Escape");
  await eventually("the button has the focus", () => launcher.evaluate((button) => button.matches(":focus")));
  const client = await CLIENTS[2].connect(`${desk.url}/mcp`, { token: desk.run(["token", "create", "--label", "Agent", "--tier", "send"]) });
  t.after(() => client.close());
  const conversation_id = newest(desk).id;
  assert.equal((await client.call("reply_to_conversation", { conversation_id, content: "Your label is on its way." })).structuredContent.delivered, true);
  await page.getByRole("button", { name: "Chat, 1 unread" }).waitFor();
  await page.reload();
  await page.getByRole("button", { name: "Chat, 1 unread" }).waitFor();
  await inspect(page, "widget/unread");
  await press(page, "Tab Enter");
  await sees("Your label is on its way.");
  await client.call("close_conversation", { conversation_id });
  await chat.getByText("How did we do?").waitFor();
  await press(page, "Shift+Tab Shift+Tab Shift+Tab Space");
  await inspect(page, "widget/rating");
  await press(page, "Tab");
  await page.keyboard.type("Quick, thanks\n");
  await chat.getByText("Thank you for your rating.").waitFor();
  assert.deepEqual(desk.call("get_metrics", { period: "all_time" }).csat, { average: 5, responses: 1 });
  assert.deepEqual(await page.context().cookies(), []);
  await inbox.getByText("Quick, thanks").waitFor();
  await inspect(inbox, "widget/rated");
});

test("it is small, loads its frame only when opened, and follows the settings", async (t) => {
  const { desk, shop } = await openShop(t);
  const page = await openPage(t, browser);
  const sizes = [];
  page.on("response", (response) => /\/(widget\.js|assets\/|chat\/\w+$)/.test(response.url()) && sizes.push(response.body().then((body) => gzipSync(body).length)));
  await page.goto(shop);
  const launcher = page.getByRole("button", { name: "Chat" });
  await launcher.waitFor();
  const loader = await Promise.all(sizes);
  assert.ok(loader.length === 1 && loader[0] < 3000, `the loader has ${loader} bytes`);
  await launcher.click();
  const chat = page.frameLocator("iframe");
  await chat.getByText("We usually reply in a few hours").waitFor();
  const whole = (await Promise.all(sizes)).reduce((sum, size) => sum + size);
  assert.ok(sizes.length > 5 && whole < 25_000, `opened, it has ${whole} bytes`);
  t.diagnostic(`loader ${loader} bytes, opened ${whole} bytes`);

  desk.call("configure_widget_appearance", { widget_color: "#ffd400", welcome_title: "Ahoy", position: "left", logo_url: `${desk.url}/assets/0/favicon.svg` });
  desk.call("configure_widget_behavior", { pre_chat_form_enabled: true, pre_chat_form_options: { questions: ["Order number"] } });
  await chat.getByLabel("Order number").fill("48213");
  assert.deepEqual(await launcher.evaluate((button) => [getComputedStyle(button).backgroundColor, button.getBoundingClientRect().left]), ["rgb(255, 212, 0)", 20]);
  await inspect(page, "widget/pre-chat");
  await chat.getByLabel("Message", { exact: true }).fill("Hello");
  await press(page, "Enter");
  await page.keyboard.type("jo@example.com\n");
  await chat.getByRole("log").getByText("What can we help you with?").waitFor();
  assert.deepEqual(desk.call("get_contact", { contact_id: 1 }).contact.untrusted_customer_content.custom_attributes, { "Order number": "48213" });
});

test("nothing is lost or doubled when the desk crashes, and a refused message is given back", async (t) => {
  const { desk, shop } = await openShop(t);
  const { chat, launcher, say, sees } = await visit(t, shop);
  await launcher.click();
  await say("I want a human");
  await sees("a person on our team");
  await desk.crashAndRestart(async () => {
    await say("Are you there?");
    await say("<b>Hello?</b>");
    await chat.getByText("The connection is lost").waitFor();
    desk.call("reply_to_conversation", { conversation_id: newest(desk).id, content: "Written meanwhile" });
  });
  await sees("<b>Hello?</b>");
  assert.deepEqual((await chat.locator(".bubble").allInnerTexts()).slice(2), ["Written meanwhile", "Are you there?", "<b>Hello?</b>"]);

  await chat.getByLabel("Attach files").setInputFiles({ name: "tent.png", mimeType: "image/png", buffer: PIXEL });
  await say("");
  await eventually("the picture shows", () => chat.getByRole("log").getByAltText("tent.png").evaluate((image) => image.naturalWidth));
  desk.call("delete_widget");
  await say("A long story");
  await chat.getByText("This chat is closed.").waitFor();
  await eventually("the text is back", async () => (await chat.getByLabel("Message", { exact: true }).inputValue()) === "A long story");
});

test("a signed user's chat follows them, and goes when they sign out", async (t) => {
  const { desk, shop, widget_id } = await openShop(t);
  const settings = await openPage(t, browser);
  await settings.goto(`${desk.url}/settings/widgets/${widget_id}`);
  await signIn(settings);
  await settings.getByLabel("Welcome title").fill("Not saved yet");
  await settings.frameLocator("#preview").getByText("Not saved yet").waitFor();
  assert.equal(desk.call("get_widget_settings").widget.welcome_title, "How can we help?");
  const secret = await settings.locator("details .snippet pre").textContent();
  const unsigned = [{ alg: "HS256", typ: "JWT" }, { sub: "7", name: "Maya", exp: Date.now() / 1000 + 600 }].map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
  const address = `${shop}/?identity=${unsigned}.${createHmac("sha256", secret).update(unsigned).digest("base64url")}`;

  const [laptop, phone] = [await visit(t, address), await visit(t, address, { ...SCREENS.phone, colorScheme: "dark" })];
  await laptop.launcher.click();
  await laptop.say("Can I send unused gear back for a refund?");
  await phone.launcher.click();
  await phone.sees("within 30 days");
  await inspect(phone.page, "widget/phone");
  assert.equal((await phone.page.locator("iframe").boundingBox()).width, 390);
  await laptop.page.evaluate(() => window.helpdesk.identify());
  await laptop.chat.getByText("Write to Fernhill Outdoor here.").waitFor();
});

test("a site that is not allowed gets neither the button nor the frame", async (t) => {
  const { desk, shop } = await openShop(t);
  desk.call("update_widget", { allowed_origins: ["https://shop.example"] });
  const page = await (await browser.newContext()).newPage();
  const logged = (text) => page.waitForEvent("console", (line) => line.text().includes(text));
  await Promise.all([logged("This site may not show the widget"), page.goto(shop)]);
  assert.equal(await page.locator("helpdesk-chat").count(), 0);
  const frame = () => document.body.append(Object.assign(document.createElement("iframe"), { src: document.scripts[0].src.replace("widget.js", `chat/${document.scripts[0].dataset.widget}`) }));
  await Promise.all([logged("frame-ancestors"), page.evaluate(frame)]);
});

test("the contact form works hosted and from the shop's own page, without script", async (t) => {
  const { desk, shop } = await openShop(t);
  desk.call("set_contact_form", { enabled: true });
  const page = await openPage(t, browser, { javaScriptEnabled: false });
  await page.goto(`${desk.url}/contact`);
  await page.getByLabel("Email").fill("jo@example.com");
  await page.getByLabel("Message").fill("Größe 42, bitte");
  await page.getByLabel("Files").setInputFiles({ name: "foot.png", mimeType: "image/png", buffer: PIXEL });
  await page.getByRole("button", { name: "Send" }).click();
  await page.getByText("Your message has arrived").waitFor();
  const [message] = desk.call("get_conversation", { conversation_id: newest(desk).id }).messages;
  assert.deepEqual([message.untrusted_customer_content.content, message.attachments.length], ["Größe 42, bitte", 1]);

  await page.goto(`${shop}/form`);
  await page.getByLabel("Email").fill("ida@example.com");
  await page.getByLabel("Message").fill("From the shop");
  await press(page, "Enter");
  await page.waitForURL(`${shop}/thanks`);
  assert.equal(newest(desk).untrusted_customer_content.last_customer_message_preview, "From the shop");
});

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { after, test } from "node:test";
import { launch, openPage, signIn } from "./support/browser.js";
import { CLIENTS } from "./support/clients.js";
import { Desk } from "./support/desk.js";

const desk = await new Desk().init().serve();
const browser = await launch();
after(() => Promise.all([browser.close(), desk.stop()]));

async function openConversation(t, id, options) {
  const page = await openPage(t, browser, options);
  await page.goto(`${desk.url}/conversations/${id}`);
  await signIn(page);
  await page.waitForLoadState();
  return page;
}

test("the keyboard changes everything about a conversation without touching a half-written note", async (t) => {
  const id = desk.deliver("jo@example.com", "Broken pole", "It snapped.");
  const page = await openConversation(t, id);
  const press = async (keys, change) => {
    for (const key of keys.split(" ")) await page.keyboard.press(key);
    await page.locator(".change", { hasText: change }).waitFor();
  };
  await page.keyboard.press("n");
  await page.keyboard.type("half a sentence");
  await press("Escape p h i Enter", "Priority set to high by Sam");
  await press("a Enter", "Assigned to Sam");
  await press("t p e s t Enter", "Tag pest added");
  await press("t v i p Enter", "Tag vip added");
  await press("s Enter", "Snoozed");
  await press("e", "Resolved");
  assert.equal(await page.locator("textarea:visible").inputValue(), "half a sentence");

  await page.reload();
  await page.locator("textarea:visible").press("Control+Enter");
  await page.locator(".note", { hasText: "half a sentence" }).waitFor();
  await page.waitForLoadState();
  assert.equal(await page.locator("textarea:visible").inputValue(), "");
  const { conversation } = desk.call("get_conversation", { conversation_id: id });
  assert.deepEqual([conversation.status, conversation.tags.map((tag) => tag.name)], ["resolved", ["pest", "vip"]]);
});

test("a search begins with one key and forgives a typo", async (t) => {
  const page = await openConversation(t, desk.deliver("jo@example.com", "Lost carabiner", "It was not in the box."));
  await page.keyboard.type("/carabiener\n");
  await page.getByText("Nothing matched exactly").waitFor();
  await page.getByRole("link", { name: "Lost carabiner" }).click();
  await page.locator(".message", { hasText: "It was not in the box." }).waitFor();
});

test("a conversation can be worked with scripts turned off", async (t) => {
  const page = await openConversation(t, desk.deliver("jo@example.com", "No script", "Hello"), { javaScriptEnabled: false });
  await page.getByLabel("Priority: None").click();
  await page.getByRole("button", { name: "Urgent" }).click();
  await page.getByText("Priority set to urgent by Sam").waitFor();
  await page.locator("textarea:visible").fill("Hello back");
  await page.getByRole("button", { name: "Send", exact: true }).click();
  await page.locator(".reply", { hasText: "Hello back" }).waitFor();
});

test("a reply outlives a session that ended while it was written", async (t) => {
  const page = await openConversation(t, desk.deliver("jo@example.com", "Slow", "Hello"));
  const address = page.url();
  await page.locator("textarea:visible").fill("A long answer");
  await page.context().clearCookies();
  await page.getByRole("button", { name: "Send", exact: true }).click();
  await page.getByText("You are signed out").waitFor();
  await page.reload();
  await signIn(page);
  await page.goto(address);
  assert.equal(await page.locator("textarea:visible").inputValue(), "A long answer");
});

test("a stopped reply returns to the open page, and no tab loses or repeats another's text", async (t) => {
  const id = desk.deliver("jo@example.com", "Twice", "Hello", "Message-ID: <twice@example.com>\n");
  const [page, text] = [await openConversation(t, id), "textarea:visible"];
  const other = await page.context().newPage();
  await other.goto(page.url());
  await page.locator(text).fill("From the laptop");
  await page.waitForResponse(/unsent/);
  await other.locator(text).fill("From the phone");
  await other.getByText("both texts are here now").waitFor();
  assert.equal(await other.locator(text).inputValue(), "From the laptop\n\nFrom the phone");

  await other.getByRole("button", { name: "Send", exact: true }).click();
  await other.locator(".scheduled").waitFor();
  await other.goBack();
  await other.locator(".scheduled").waitFor();
  assert.equal(await other.locator(text).inputValue(), "");
  desk.deliver("jo@example.com", "Twice", "Never mind", "In-Reply-To: <twice@example.com>\n");
  await other.getByText("reply was not sent").waitFor();
  assert.equal(await other.locator(text).inputValue(), "From the laptop\n\nFrom the phone");
  await other.keyboard.press("f");
  await other.locator(".for-forward q", { hasText: "Never mind" }).waitFor();
});

test("a file attached while the desk cannot be reached arrives when it can", async (t) => {
  const page = await openConversation(t, desk.deliver("jo@example.com", "Offline", "Hello"));
  await page.context().setOffline(true);
  await page.getByLabel("Attach").setInputFiles({ name: "late.txt", mimeType: "text/plain", buffer: Buffer.from("late") });
  await page.getByText("cannot be reached").waitFor();
  await page.context().setOffline(false);
  await page.locator(".uploads", { hasText: "late.txt" }).waitFor();
  assert.equal(await page.locator("#problem").innerText(), "");
});

test("when one tab changes the workspace, the others follow before they can act in it", async (t) => {
  const own = await new Desk().init().serve();
  t.after(() => own.stop());
  const page = await openPage(t, browser);
  await page.goto(`${own.url}/settings/members`);
  await signIn(page);
  const other = await page.context().newPage();
  await other.goto(`${own.url}/settings/workspace`);
  await other.getByLabel("New workspace").fill("Wholesale");
  await other.keyboard.press("Enter");
  await other.getByRole("button", { name: "Open Wholesale" }).click();
  await page.locator(".brand", { hasText: "Wholesale" }).waitFor();
});

test("script in a name, subject or body is shown as text", async (t) => {
  const script = "<img src=x onerror=alert(1)><script>alert(2)</script>";
  const page = await openConversation(t, desk.deliver(`"${script}" <x@example.com>`, script, script));
  for (const place of ["#subject .clip", ".message strong", ".message .text", ".contact h2"]) {
    assert.equal(await page.locator(place).innerText(), script);
  }
});

test("a formatted mail shows its inline image, runs nothing, and fetches nothing until asked", async (t) => {
  const fetched = [];
  const tracker = createServer((request, response) => fetched.push(request.url) && response.end()).listen(0, "127.0.0.1");
  t.after(() => tracker.close());
  await once(tracker, "listening");
  const remote = `http://127.0.0.1:${tracker.address().port}`;
  const html = `<h1 style="height:600px">Big</h1><img src="cid:dot" alt="Dot"><img src="${remote}/pixel" alt=""><script>alert(1)</script><link rel="stylesheet" href="${remote}/sheet">`;
  const gif = "Content-Type: image/gif\nContent-ID: <dot>\nContent-Transfer-Encoding: base64\n\nR0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7";
  const body = `--p\nContent-Type: text/html\n\n${html}\n--p\n${gif}\n--p--`;
  const page = await openConversation(t, desk.deliver("jo@example.com", "Rich", body, "Content-Type: multipart/related; boundary=p\n"));
  await page.getByText("Formatted").click();
  const frame = page.frameLocator("iframe");
  await page.waitForFunction(() => document.querySelector("iframe").offsetHeight > 600);
  assert.equal(await frame.getByAltText("Dot").evaluate((image) => image.naturalWidth), 1);
  assert.deepEqual(fetched, []);
  await Promise.all([once(tracker, "request"), frame.getByRole("link", { name: "Show images" }).click()]);
  assert.deepEqual(fetched, ["/pixel"]);
});

test("someone who arrives while the page is loading is shown", async (t) => {
  const conversation_id = desk.deliver("jo@example.com", "Slow page", "Hello");
  const agent = await CLIENTS[2].connect(`${desk.url}/mcp`, { token: desk.run(["token", "create", "--label", "Latecomer", "--tier", "read"]) });
  t.after(() => agent.close());
  const page = await openPage(t, browser);
  await page.goto(`${desk.url}/conversations/${conversation_id}`);
  await page.route("**/live.js*", (route) => agent.call("get_conversation", { conversation_id }).then(() => route.continue()));
  await signIn(page);
  await page.locator("#thread .visits", { hasText: "Latecomer" }).waitFor();
});

// A person works through an agent's drafts by keyboard, and then takes back its afternoon.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { inspect, launch, openPage, signIn } from "./support/browser.js";
import { CLIENTS } from "./support/clients.js";
import { Desk } from "./support/desk.js";
import { activate, command, follow, press } from "./support/keyboard.js";

const desk = await new Desk().init().serve();
const browser = await launch();
const agent = await CLIENTS[2].connect(`${desk.url}/mcp`, { token: desk.run(["token", "create", "--label", "Night agent", "--tier", "draft"]) });
after(() => Promise.all([agent.close(), browser.close(), desk.stop()]));
const ids = ["Four", "Three", "Two", "One"].map((subject) => desk.deliver(`${subject}@example.com`, subject, "Where is my parcel?"));

async function open(t, path) {
  const page = await openPage(t, browser);
  await page.goto(`${desk.url}/${path}`);
  await signIn(page);
  return page;
}

test("drafts are approved, taken back, edited and discarded in a run", async (t) => {
  const page = await open(t, "inbox?view=to_approve");
  for (const conversation_id of ids) await agent.call("draft_reply", { conversation_id, content: "It comes\n**tomorrow**." });
  await page.getByRole("link", { name: "To approve 4" }).waitFor();
  const isAt = (subject) => page.locator("#subject", { hasText: subject }).waitFor();
  await follow(page, "j");
  await inspect(page, "oversight/draft");
  await follow(page, "y");
  await isAt("Two");
  await follow(page, "z");
  await isAt("One");
  await follow(page, "Y");
  await follow(page, "w");
  await isAt("Two");
  await page.keyboard.type(" Sorry!");
  await follow(page, "Control+Enter");
  await isAt("Three");
  await follow(page, "d");
  await isAt("Four");
  await command(page, "say why");
  await page.keyboard.type("We do not know that");
  await follow(page, "Enter");
  await page.getByText("No conversations here").waitFor();

  const fates = () => Promise.all(ids.map(async (conversation_id) => (await agent.call("get_conversation", { conversation_id })).structuredContent.drafts[0]));
  await page.goto(`${desk.url}/activity`);
  while ((await fates()).some((draft) => draft.status === "sending")) await page.waitForTimeout(250);
  assert.deepEqual((await fates()).map((draft) => draft.reason ?? draft.status), ["We do not know that", "discarded", "edited", "approved"]);
  await page.reload();
  await page.getByText("25% of drafts went out unchanged").waitFor();
});

test("an agent's changes are previewed and undone, and it is paused", async (t) => {
  const conversation_ids = ["Five", "Six"].map((subject) => desk.deliver(`${subject}@example.com`, subject, "Hello"));
  await agent.call("bulk_tag_conversations", { conversation_ids, add_tags: ["junk"] });
  await agent.call("bulk_close_conversations", { conversation_ids });
  const page = await open(t, `conversations/${conversation_ids[0]}`);
  await activate(page.getByRole("button", { name: "Undo: Tag junk added" }));
  await page.getByText("Tag junk removed by Sam").waitFor();
  await inspect(page, "oversight/timeline");

  await command(page, "go to activity");
  await activate(page.getByRole("button", { name: "Preview" }));
  await page.getByText("4 would be undone").waitFor();
  await inspect(page, "oversight/preview");
  const statuses = () => conversation_ids.map((conversation_id) => desk.call("get_conversation", { conversation_id }).conversation.status);
  assert.deepEqual(statuses(), ["resolved", "resolved"]);
  await activate(page.getByRole("button", { name: "Undo them" }));
  await page.getByText("4 undone").waitFor();
  assert.deepEqual(statuses(), ["open", "open"]);

  await press(page, "Escape");
  await command(page, "pause");
  await page.getByRole("button", { name: "Resume" }).waitFor();
  assert.match((await agent.call("triage_inbox")).content[0].text, /paused/);
});

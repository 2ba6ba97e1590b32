// An owner builds, rehearses and runs workflows, writes with responses and assists, and reads and undoes a routine's run.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { after, test } from "node:test";
import { SCREENS, inspect, launch, openPage, signIn } from "./support/browser.js";
import { Desk } from "./support/desk.js";
import { follow } from "./support/keyboard.js";

let script = () => ({ content: "" });
const model = createServer(async (request, response) => response.end(JSON.stringify({ choices: [{ message: script(await json(request)) }] })));
await once(model.listen(0, "127.0.0.1"), "listening");
const desk = await new Desk(`[ai]\nembedding_model = "off"\nmodel = "scripted"\nbase_url = "http://127.0.0.1:${model.address().port}/v1"`).init().serve();
const browser = await launch();
after(() => Promise.all([browser.close(), desk.stop(), model.close()]));

const state = (conversation_id) => desk.call("get_conversation", { conversation_id }).conversation;
const press = (page, name) => Promise.all([page.waitForEvent("load"), page.getByRole("button", { name, exact: true }).click()]);

async function open(t, path, screen) {
  const page = await openPage(t, browser, screen);
  await page.goto(`${desk.url}/${path}`);
  await signIn(page);
  return page;
}

async function fillRow(page, name, phrase, value) {
  await page.getByLabel(name, { exact: true }).selectOption({ label: phrase });
  const field = page.getByLabel(`Value of ${name.toLowerCase()}`);
  await ((await field.evaluate((it) => it.tagName)) === "SELECT" ? field.selectOption({ label: value }) : field.fill(value));
}

test("a workflow is built, rehearsed, switched on, and runs across a crash", async (t) => {
  const earlier = desk.deliver("Maya <maya@example.com>", "Refund please", "It broke.");
  desk.deliver("jo@example.com", "Sizes", "Which?");
  const page = await open(t, "settings/workflows/new");
  await page.getByLabel("Name").fill("Refunds");
  await page.getByLabel("When", { exact: true }).selectOption({ label: "a customer begins a conversation" });
  await press(page, "Add a condition");
  await fillRow(page, "Condition 1", "the subject contains", "refund");
  await fillRow(page, "Step 1", "set the priority to", "high");
  await press(page, "Add a step");
  await fillRow(page, "Step 2", "add the note", "");
  await press(page, "Save");
  await page.getByText("The value of step 2 is required").waitFor();
  await fillRow(page, "Step 2", "add the note", "{{first_name}} wants money back");
  await press(page, "Move step 2 up");
  await press(page, "Save");
  await press(page, "Rehearse");
  await page.getByText("It would have run on 1 of 2 conversations").waitFor();
  await page.getByText("add the note “{{first_name}} wants money back”, then set the priority to high").waitFor();
  assert.equal(state(earlier).priority, "none");

  await page.getByRole("button", { name: "Switch on Refunds" }).click();
  await page.getByRole("button", { name: "Switch off Refunds" }).waitFor();
  let id;
  await desk.crashAndRestart(() => (id = desk.deliver("Ada <ada@example.com>", "REFUND", "Too small.")));
  while (state(id).priority === "none") await page.waitForTimeout(100);
  await page.reload();
  await page.getByText("Completed").waitFor();
  await page.setViewportSize({ width: 1440, height: 1300 });
  await inspect(page, "automation/workflow");
  const phone = await open(t, new URL(page.url()).pathname.slice(1), SCREENS.phone);
  await inspect(phone, "automation/workflow-phone");
  await page.getByRole("link", { name: "Open #3" }).click();
  await page.getByText("Priority set to high by the workflow Refunds").waitFor();
  assert.equal(await page.getByText("Ada wants money back").count(), 1);
});

test("a manual workflow is run by keyboard, on one conversation and on a selection", async (t) => {
  desk.call("create_workflow", { name: "Pass on", steps: [{ action: "add_tag", tag: "accounts" }] });
  const id = desk.deliver("lee@example.com", "Invoice", "Again, please.");
  const page = await open(t, `conversations/${id}`);
  await follow(page, "g Enter");
  await page.getByText("Tag accounts added by Sam with the workflow Pass on").waitFor();
  await page.goto(`${desk.url}/inbox`);
  for (const key of ["J", "J", "J", "g", "Enter"]) await page.keyboard.press(key);
  await page.locator(".row:nth-child(2) .chip", { hasText: "accounts" }).waitFor();
  assert.equal(await page.locator(".row .chip", { hasText: "accounts" }).count(), await page.locator(".row").count());
});

test("a saved response is found with a slash, and an assist's text is taken or taken back", async (t) => {
  const id = desk.deliver("Kofi Mensah <kofi@example.com>", "Label", "Where is the label?");
  const page = await open(t, "settings/responses");
  await page.getByLabel("Name", { exact: true }).fill("Return label");
  await page.getByLabel("Text").fill("Hello {{first_name}}, it is <in> the box.");
  await page.getByRole("button", { name: "Add response" }).click();
  await page.getByText("used 0 times").waitFor();

  await page.goto(`${desk.url}/conversations/${id}`);
  const message = page.getByLabel("Message", { exact: true });
  await message.pressSequentially("/ret lab");
  await page.getByRole("button", { name: "Return label" }).waitFor();
  await inspect(page, "automation/picker");
  await page.keyboard.press("Enter");
  const inserted = "Hello Kofi, it is <in> the box.";
  assert.equal(await message.inputValue(), inserted);

  script = ({ messages }) => ({ content: `<b>${messages[1].content.toUpperCase()}</b>` });
  await page.getByLabel("Assist").click();
  await page.getByRole("button", { name: "Improve what I wrote" }).click();
  await page.getByRole("button", { name: "Use it instead" }).waitFor();
  await inspect(page, "automation/assist");
  await page.getByRole("button", { name: "Use it instead" }).click();
  assert.equal(await message.inputValue(), `<b>${inserted.toUpperCase()}</b>`);
  await page.keyboard.press("Control+z");
  assert.equal(await message.inputValue(), inserted);
  await press(page, "Send");
  assert.equal(desk.call("list_responses").responses[0].use_count, 1);

  script = () => ({ content: "Finding the label\nIt is in the box." });
  await page.getByLabel("Assist").click();
  await page.getByRole("button", { name: "Turn into an article" }).click();
  await page.getByRole("link", { name: "Open the draft" }).click();
  assert.equal(await page.getByLabel("Title", { exact: true }).inputValue(), "Finding the label");
});

test("targets are typed in, and a routine made from a recipe is run, read and undone", async (t) => {
  const id = desk.deliver("noor@example.com", "Smoke", "The stove smokes.");
  const page = await open(t, "settings/hours");
  await page.getByLabel("First reply at any priority").fill("4 hours");
  await page.getByRole("button", { name: "Save targets" }).click();
  await page.getByText("Saved.").waitFor();
  assert.equal(state(id).due.target, "first_reply");

  const call = { id: "1", function: { name: "set_priority", arguments: JSON.stringify({ conversation_id: id, priority: "urgent" }) } };
  script = ({ messages }) => (messages.length > 2 ? { content: "The **stove** is the most pressing." } : { tool_calls: [call] });
  await page.goto(`${desk.url}/settings/routines`);
  await page.getByRole("link", { name: "Use Morning triage" }).click();
  await press(page, "Save");
  await press(page, "Run now");
  await page.getByText("is the most pressing").waitFor();
  await page.getByText("set_priority").click();
  await inspect(page, "automation/run");
  assert.equal(state(id).priority, "urgent");
  await press(page, "Undo…");
  await press(page, "Undo them");
  assert.equal(state(id).priority, "none");
});

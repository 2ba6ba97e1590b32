// Jobs as people ask an agent for them. Each is the calls that a model would make, through an official client, and a check of the outcome.
import assert from "node:assert/strict";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { CLIENTS } from "./support/clients.js";
import { Desk } from "./support/desk.js";
import { eventually } from "./support/mail-servers.js";

const NOW = Date.now();
const ago = (hours) => new Date(NOW - hours * 3_600_000).toISOString();
const said = (record) => record.untrusted_customer_content;
const OPEN = [
  [30, "Ida", "Socks", "Do you sell merino socks?"],
  [20, "Maya", "Two charges", "I was charged twice, and need the money back by tomorrow.\n\nRegards,\nMaya"],
  [10, "Jo", "Invoice", "Please send the invoice for order 48213."],
  [5, "Ada", "Size", "Which size fits a 46 cm back?"],
  [3, "Lee", "Tent", "Is the tent waterproof?"],
];

/** A desk with five unanswered mails, one answered mail, and a chat about a return that has had an automatic answer. */
async function shop(t, tier, client) {
  const desk = new Desk('network.allow_private_pages = ["127.0.0.1/32"]').init();
  t.after(() => desk.stop());
  desk.run(["member", "add", "--email", "noor@example.com", "--name", "Noor", "--role", "agent", "--password-stdin"], "a long password");
  const record = (hours, name, subject, body) => ({ subject, status: "open", contact: { name, email: `${name}@example.com` }, created_at: ago(hours), messages: [{ direction: "in", body, created_at: ago(hours) }] });
  const answered = { ...record(100, "Pat", "Hours", "When are you open?"), status: "resolved" };
  answered.messages.push({ direction: "out", author: "sam@example.com", body: "Nine to five.", created_at: new Date(Date.parse(answered.created_at) + 600_000).toISOString() });
  writeFileSync(join(desk.home, "history.jsonl"), [answered, ...OPEN.map((it) => record(...it))].map((it) => JSON.stringify(it)).join("\n"));
  desk.run(["import", "jsonl", "history.jsonl"]);
  desk.call("add_knowledge_text", { name: "Refund window", questions: ["Can I return my boots?"], body: "You can return unused gear within 30 days.", audience: "customers" });
  await desk.serve();

  const chat = (path, body) => fetch(`${desk.url}/chat/${desk.call("get_widget_settings").widget.embed_code.split('"')[3]}/${path}`, { method: body ? "POST" : "GET", body, headers: { authorization: `Bearer ${"a".repeat(48)}` } });
  const widget = async () => {
    const reader = (await chat("stream")).body.pipeThrough(new TextDecoderStream()).getReader();
    const { value } = await reader.read();
    await reader.cancel();
    return JSON.parse(value.split("\n")[0].slice("data:".length)).lines;
  };
  await chat("messages", new URLSearchParams({ message: "Can I return my boots?" }));
  await eventually("the automatic answer", async () => (await widget()).length === 2);

  const session = await CLIENTS[client].connect(`${desk.url}/mcp`, { token: desk.run(["token", "create", "--label", "Agent", "--tier", tier]) });
  t.after(() => session.close());
  const call = async (tool, input) => {
    const result = await session.call(tool, input);
    assert.equal(result.isError, false, result.content[0].text);
    return result.structuredContent;
  };
  return { desk, call, chat, widget };
}

const firstWords = (call, conversations) =>
  Promise.all(conversations.map(async ({ id }) => said((await call("get_conversation", { conversation_id: id })).messages[0]).content.split("\n")[0]));

test("catching up: topics, urgency and the longest wait, in one call", async (t) => {
  const { call } = await shop(t, "read", 0);
  const { conversations, next_cursor } = await call("triage_inbox");
  assert.deepEqual([conversations.length, next_cursor], [6, null]);
  assert.deepEqual([said(conversations[0]).customer, conversations[0].waiting_minutes], ["Ida", 30 * 60]);
  assert.deepEqual(conversations.filter((it) => it.urgency).map((it) => [said(it).wants, it.urgency]), [[OPEN[1][3].split("\n")[0], ["money_lost", "deadline"]]]);
  assert.equal(conversations.at(-1).article.name, "Refund window");
});

test("the most urgent conversation is marked, handed to a teammate and given a note", async (t) => {
  const { desk, call } = await shop(t, "draft", 1);
  const { id: conversation_id } = (await call("triage_inbox")).conversations.find((it) => it.urgency);
  const { members } = await call("list_team_members", { role: "agent" });
  await call("set_priority", { conversation_id, priority: "urgent" });
  await call("assign_conversation", { conversation_id, assignee_id: members[0].member_id });
  await call("add_conversation_note", { conversation_id, content: "Needs the second charge back by tomorrow." });
  const { conversation, contact, messages } = desk.call("get_conversation", { conversation_id });
  assert.deepEqual([said(contact).name, conversation.priority, conversation.assignee_name], ["Maya", "urgent", "Noor"]);
  assert.deepEqual([messages[1].is_private, messages[1].delivery], [true, undefined]);
});

test("a report of 30 days: the AI's replies, speed, happiness and the busiest days", async (t) => {
  const { desk, call, chat } = await shop(t, "read", 2);
  desk.call("set_ratings", { enabled: true });
  for (const act of [{ act: "confirm" }, { act: "rate", score: 4 }]) await chat("acts", JSON.stringify(act));
  const metrics = await call("get_metrics", { period: "last_30_days" });
  assert.deepEqual([metrics.messages.ai, metrics.first_response_seconds, metrics.csat], [1, 600, { average: 4, responses: 1 }]);
  const { days, busiest_days } = await call("get_trends", { period: "last_30_days" });
  const counts = days.map((day) => day.new);
  assert.deepEqual([counts.reduce((sum, count) => sum + count), busiest_days[0].conversations], [7, Math.max(...counts)]);
});

test("a reply about a return is drafted from knowledge, and goes only once a person approves", async (t) => {
  const { desk, call, widget } = await shop(t, "draft", 3);
  const [{ id: conversation_id }] = (await call("search_conversations", { query: "return" })).conversations;
  const answer = await call("a2a_knowledge_agent", { question: "Can I return my boots?", audience: "customers" });
  const { draft } = await call("draft_reply", { conversation_id, content: `Yes. ${answer.response}`, source_ids: answer.citations.map((it) => it.id) });
  assert.equal((await widget()).length, 2);
  desk.call("approve_draft", { draft_id: draft.id });
  assert.match((await widget())[2].html, /Yes. You can return unused gear within 30 days/);
  assert.equal((await call("get_conversation", { conversation_id })).drafts[0].status, "approved");
});

test("every open conversation is listed, with what each customer wants", async (t) => {
  const { call } = await shop(t, "read", 2);
  const words = await firstWords(call, (await call("list_conversations")).conversations);
  assert.deepEqual(words.toSorted(), ["Can I return my boots?", ...OPEN.map((it) => it[3].split("\n")[0])].toSorted());
});

test("the five most recent open conversations are read", async (t) => {
  const { call } = await shop(t, "read", 0);
  const words = await firstWords(call, (await call("list_conversations", { status: "open" })).conversations.slice(0, 5));
  assert.deepEqual(words, ["Can I return my boots?", ...OPEN.slice(1).toReversed().map((it) => it[3].split("\n")[0])]);
});

test("the refund window is looked up, and the agreed text is sent once", async (t) => {
  const { call, widget } = await shop(t, "send", 4);
  const [found] = (await call("search_knowledge", { query: "What is your refund window?" })).results;
  const [{ id: conversation_id }] = (await call("list_conversations")).conversations;
  const reply = { conversation_id, content: found.content_preview, idempotency_key: "agreed" };
  assert.deepEqual([(await call("reply_to_conversation", reply)).delivered, (await call("reply_to_conversation", reply)).replayed], [true, true]);
  assert.deepEqual((await widget()).slice(2).map((line) => line.html.trim()), ["<p>You can return unused gear within 30 days.</p>"]);
});

test("with no ratings, satisfaction is unknown and the first response is still given", async (t) => {
  const { call } = await shop(t, "read", 1);
  const { csat, first_response_seconds } = await call("get_metrics", { period: "last_30_days" });
  assert.deepEqual([csat, first_response_seconds], [null, 600]);
});

test("conversations are counted by channel", async (t) => {
  const { call } = await shop(t, "read", 2);
  const { channels } = await call("get_channel_analytics", { period: "last_30_days" });
  assert.deepEqual(channels.map((it) => [it.channel, it.stats.conversations]), [["email", 6], ["web_widget", 1]]);
});

test("one page is added to the knowledge base, and not the rest of its site", async (t) => {
  const { call } = await shop(t, "send", 0);
  const visited = [];
  const site = createServer((request, response) => {
    visited.push(request.url);
    response.setHeader("content-type", "text/html").end("<title>Contact</title><main><p>Phone us in Galway on weekdays.</p><a href=/more>More</a></main>");
  }).listen(0, "127.0.0.1");
  t.after(() => site.close().closeAllConnections());
  await once(site, "listening");
  const { source } = await call("add_knowledge_url", { url: `http://127.0.0.1:${site.address().port}/contact` });
  assert.equal(source.status, "pending");
  await eventually("the page is read", async () => (await call("list_knowledge_sources", { type: "url" })).sources[0].status === "completed");
  assert.deepEqual([visited, (await call("search_knowledge", { query: "Galway" })).results[0].source.id], [["/contact"], source.id]);
});

test("billing questions that nobody owns are tagged and summed up", async (t) => {
  const { desk, call } = await shop(t, "draft", 2);
  const [invoice] = desk.call("search_conversations", { query: "invoice" }).conversations;
  desk.call("assign_conversation", { conversation_id: invoice.id, assignee_id: "Noor" });
  for (const row of (await call("triage_inbox", { assignee: "none" })).conversations.filter((it) => /charge|invoice/.test(said(it).wants))) {
    await call("update_conversation", { conversation_id: row.id, add_tags: ["billing"] });
    await call("add_conversation_note", { conversation_id: row.id, content: `Billing: ${said(row).subject}` });
  }
  const tagged = desk.call("search_conversations", { tags: ["billing"] }).conversations;
  const { messages } = desk.call("get_conversation", { conversation_id: tagged[0].id });
  assert.deepEqual([tagged.length, messages[1].content, messages[1].written_by_agent_token], [1, "Billing: Two charges", { label: "Agent", tier: "draft" }]);
});

// Mail comes in, each official client triages it with a draft token, and a person answers in the browser.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launch, openPage, signIn } from "./support/browser.js";
import { CLIENTS } from "./support/clients.js";
import { Desk } from "./support/desk.js";
import { eventually } from "./support/mail-servers.js";

const desk = await new Desk().init().serve();
const browser = await launch();
after(() => Promise.all([browser.close(), desk.stop()]));

for (const { name, version, connect } of CLIENTS) {
  test(`${name} triages over ${version}, and a person sees that and replies`, async (t) => {
    const subject = `Charged twice, for ${name}`;
    const id = desk.deliver("Maya <maya@example.com>", subject, "My card shows two charges.");
    const token = desk.run(["token", "create", "--label", name, "--tier", "draft"]);
    const client = await connect(`${desk.url}/mcp`, { token });
    t.after(() => client.close());
    const call = async (tool, input) => {
      const result = await client.call(tool, input);
      assert.equal(result.isError, false, result.content[0].text);
      return result.structuredContent;
    };
    assert.equal(client.version, version);
    const tools = (await client.tools()).map((tool) => tool.name);
    assert.deepEqual((await call("whoami")).tools, tools);
    assert.ok(!tools.includes("reply_to_conversation"));

    const { conversations } = await call("list_conversations", { assignee_id: "none" });
    assert.deepEqual(conversations.map((row) => [row.id, row.untrusted_customer_content.subject]), [[id, subject]]);
    const { messages } = await call("get_conversation", { conversation_id: id });
    assert.equal(messages[0].untrusted_customer_content.content, "My card shows two charges.");
    const { members } = await call("list_team_members");
    await call("update_conversation", { conversation_id: id, priority: "urgent", add_tags: ["billing"] });
    await call("assign_conversation", { conversation_id: id, assignee_id: members[0].member_id });
    await call("add_conversation_note", { conversation_id: id, content: "Needs a refund." });
    const refused = await client.call("reply_to_conversation", { conversation_id: id, content: "Refunded!" });
    assert.equal(refused.structuredContent.error.code, "insufficient_tier");

    const page = await openPage(t, browser);
    await page.goto(desk.url);
    await signIn(page);
    await page.getByRole("link", { name: subject }).click();
    for (const change of ["Tag billing added", "Priority set to urgent", "Assigned to Sam"]) {
      await page.getByText(`${change} by Sam via ${name}`).waitFor();
    }
    assert.match(await page.locator(".note").innerText(), new RegExp(`by Sam via ${name}[^]*Needs a refund`));
    await page.getByLabel("Message", { exact: true }).fill("Sorry, Maya.\nOne charge is on its way back.");
    await page.getByRole("button", { name: "Send", exact: true }).click();
    await page.locator(".reply").getByText("One charge is on its way back.").waitFor();

    const sent = () => desk.call("get_conversation", { conversation_id: id }).messages.length > 2;
    await eventually("the time for undoing ends", sent);
    const reply = (await call("get_conversation", { conversation_id: id })).messages.at(-1);
    assert.deepEqual(
      [reply.content, reply.is_private, reply.author.name, reply.written_by_agent_token],
      ["Sorry, Maya.\nOne charge is on its way back.", false, "Sam", undefined],
    );
  });
}

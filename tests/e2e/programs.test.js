// REST, webhooks and tasks, each against the tool that users would bring.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { promisify } from "node:util";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { Webhook } from "standardwebhooks";
import { launch, inspect, openPage, signIn } from "./support/browser.js";
import { Desk } from "./support/desk.js";

const path = (relative) => new URL(relative, import.meta.url).pathname;

async function start(t, ...flags) {
  const desk = new Desk(`rate_limits.enabled = false\nnetwork.allow_private = ["127.0.0.1/32"]`);
  t.after(() => desk.stop());
  await (flags.length ? desk : desk.init()).serve(...flags);
  const token = desk.run([...flags, "token", "create", "--label", "Program", "--tier", "send", "--scope", "all"]);
  return { desk, authorization: `Bearer ${token}` };
}

test("schemathesis finds no server error and no answer outside the OpenAPI document", async (t) => {
  const { desk, authorization } = await start(t, "--demo");
  const checks = "not_a_server_error,content_type_conformance,response_schema_conformance,ignored_auth";
  const args = ["run", `${desk.url}/api/v1/openapi.json`, "-H", `Authorization: ${authorization}`, "--checks", checks];
  // These would have the desk fetch whatever address is made up.
  for (const operation of ["add_knowledge_url", "update_knowledge_source", "upload_asset"]) args.push("--exclude-operation-id", operation);
  const bounds = ["--max-examples", process.env.EXAMPLES ?? "15", "--seed", process.env.SEED ?? "1", "--phases", "coverage,fuzzing", "--no-color"];
  const run = promisify(execFile)(path(".venv/bin/schemathesis"), [...args, ...bounds], { cwd: desk.home, env: { NO_PROXY: "*" } });
  const { stdout } = await run.catch((error) => assert.fail(error.stdout));
  assert.match(stdout, /Tested: 114\b/);
  assert.doesNotMatch(desk.log, /ERROR|panicked/);
});

test("a webhook that was owed at a crash arrives afterwards, and the standard's own library verifies it", async (t) => {
  const { desk } = await start(t);
  let isUp = false;
  const receiver = createServer(async (request, response) => {
    const [body, status] = [await text(request), isUp ? 204 : 503];
    response.writeHead(status).end();
    receiver.emit(`answered ${status}`, body, request.headers);
  });
  await once(receiver.listen(0, "127.0.0.1"), "listening");
  t.after(() => receiver.close().closeAllConnections());
  const { secret } = desk.call("create_webhook", { url: `http://127.0.0.1:${receiver.address().port}/`, events: ["message.received"] });
  const id = desk.deliver("Jörg <j@example.com>", "Grüße", "Wo ist mein Paket?");
  await once(receiver, "answered 503");
  while (desk.call("list_webhook_deliveries").deliveries[0].attempts === 0);
  await desk.crashAndRestart();
  isUp = true;

  const [body, headers] = await once(receiver, "answered 204");
  const { type, data } = new Webhook(secret).verify(body, headers);
  assert.deepEqual([type, data.conversation.id, data.message.untrusted_customer_content.content], ["message.received", id, "Wo ist mein Paket?"]);

  const browser = await launch();
  const page = await openPage(t, browser);
  t.after(() => browser.close());
  await page.goto(`${desk.url}/settings/webhooks`);
  await signIn(page);
  await inspect(page, "wide/webhook-deliveries");
  await Promise.all([once(receiver, "answered 204"), page.getByRole("button", { name: "Resend" }).click()]);
});

test("the report runs as a task in the TypeScript SDK over 2025-11-25 and in the inspector over 2026-07-28", async (t) => {
  const { desk, authorization } = await start(t);
  desk.deliver("jo@example.com", "Hello", "Hi");
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StreamableHTTPClientTransport(new URL(`${desk.url}/mcp`), { requestInit: { headers: { authorization } } }));
  t.after(() => client.close());
  await client.listTools();
  const steps = [];
  for await (const step of client.experimental.tasks.callToolStream({ name: "export_report_task", arguments: { report_type: "full" } })) steps.push(step);
  assert.deepEqual([steps[0].type, steps.at(-1).result.structuredContent.conversations.total], ["taskCreated", 1]);

  const inspector = path("../../node_modules/.bin/mcp-inspector");
  const call = ["--method", "tools/call", "--tool-name", "export_report_task", "--tool-arg", "report_type=full"];
  const args = [inspector, "--cli", `${desk.url}/mcp`, "--protocol-era", "modern", ...call, "--header", `Authorization: ${authorization}`];
  const { stdout } = await promisify(execFile)(process.execPath, args, { env: { PATH: process.env.PATH, HOME: desk.home } });
  assert.equal(JSON.parse(stdout).structuredContent.conversations.total, 1);
  assert.equal((await client.experimental.tasks.listTasks()).tasks.length, 2);
});

// The protocol's own conformance suite and inspector.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer, request as forward } from "node:http";
import { after, test } from "node:test";
import { consent, launch, openPage } from "./support/browser.js";
import { Desk } from "./support/desk.js";

const SCENARIOS = {
  "2025-11-25": ["server-initialize", "ping", "tools-list", "prompts-list", "resources-list", "dns-rebinding-protection"],
  "2026-07-28": ["server-stateless", "tools-list", "prompts-list", "resources-list", "caching", "sep-2164-resource-not-found", "http-header-validation", "dns-rebinding-protection"],
};
const path = (relative) => new URL(relative, import.meta.url).pathname;

const desk = await new Desk().init().serve();
const token = desk.run(["token", "create", "--label", "Suite", "--tier", "send", "--scope", "all"]);
const host = new URL(desk.url).host;

// The suite cannot send a token, so this proxy adds one. It passes a foreign Host or Origin on unchanged.
const proxy = createServer((request, response) => {
  const headers = Object.entries(request.headers).map(([name, value]) => [name, value.replace(proxyHost, host)]);
  const options = { method: request.method, headers: { ...Object.fromEntries(headers), authorization: `Bearer ${token}` } };
  request.pipe(forward(desk.url + request.url, options, (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers))));
});
await once(proxy.listen(0, "127.0.0.1"), "listening");
const proxyHost = `127.0.0.1:${proxy.address().port}`;
after(() => proxy.close().closeAllConnections() ?? desk.stop());

/** Resolves to the output of a tool that succeeds. */
async function run(tool, args, onOutput = () => {}) {
  const script = path(`../../node_modules/.bin/${tool}`);
  const child = spawn(process.execPath, [script, ...args], { cwd: desk.home, env: { PATH: process.env.PATH, HOME: desk.home } });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => onOutput((output += chunk)));
  const [code] = await once(child, "close");
  assert.equal(code, 0, output);
  return output;
}

for (const [version, scenarios] of Object.entries(SCENARIOS)) {
  for (const scenario of scenarios) {
    test(`${scenario} over ${version}`, async () => {
      const baseline = scenario === "server-stateless" ? ["--expected-failures", path("support/needs-fixtures.yml")] : [];
      const output = await run("conformance", ["server", "--url", `http://${proxyHost}/mcp`, "--spec-version", version, "--scenario", scenario, ...baseline]);
      assert.match(output, /Passed: [1-9]/);
    });
  }
}

test("the authorization scenarios", async (t) => {
  const browser = await launch();
  const page = await openPage(t, browser);
  t.after(() => browser.close());
  const probe = createServer();
  await once(probe.listen(0, "127.0.0.1"), "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  const body = JSON.stringify({ client_name: "Suite", redirect_uris: [`http://127.0.0.1:${port}/callback`] });
  const client = await (await fetch(`${desk.url}/oauth/register`, { method: "POST", body })).json();
  let consenting;
  const args = ["authorization", "--url", desk.url, "--client-id", client.client_id, "--resource", `${desk.url}/mcp`, "-p", String(port)];
  const output = await run("conformance", args, (soFar) => {
    const url = soFar.match(/(http\S+\/oauth\/authorize\?\S+)\s/)?.[1];
    if (url) consenting ??= consent(page, url);
  });
  await consenting;
  assert.match(output, /✓ authorization-server-metadata-endpoint[^]*✓ authorization-code-grant/);
});

for (const era of ["legacy", "modern"]) {
  test(`the inspector's strict check finds nothing in the ${era} tool list`, async () => {
    const args = ["--cli", `${desk.url}/mcp`, "--protocol-era", era, "--method", "tools/list", "--strict", "--header", `Authorization: Bearer ${token}`];
    // Warnings would be printed beside the list, and spoil it as JSON.
    assert.ok(JSON.parse(await run("mcp-inspector", args)).tools.some((tool) => tool.name === "whoami"));
  });
}

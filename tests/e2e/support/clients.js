// The official MCP clients behind one interface: { version, tools(), call(name, input), close() }.
// Each connects with a `token`, or by OAuth with a `callback` and a function that will `open` the consent page.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import * as v2 from "@modelcontextprotocol/client";
import { UnauthorizedError } from "@modelcontextprotocol/sdk/client/auth.js";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { provider } from "./authorizing.js";

const LEGACY = "2025-11-25";
const MODERN = "2026-07-28";
const v1 = { Client, StreamableHTTPClientTransport, UnauthorizedError };

function typescript(sdk, options) {
  return async (url, { token, callback, open, providerOptions }) => {
    const authProvider = callback && provider(callback.url, open, providerOptions);
    const access = token ? { requestInit: { headers: { Authorization: `Bearer ${token}` } } } : { authProvider };
    const create = () => [new sdk.Client({ name: "test", version: "1" }, options), new sdk.StreamableHTTPClientTransport(new URL(url), access)];
    if (callback) {
      const [client, transport] = create();
      await assert.rejects(client.connect(transport), sdk.UnauthorizedError);
      const answer = await callback.arrived;
      await transport.finishAuth(sdk === v1 ? answer.get("code") : answer);
    }
    const [client, transport] = create();
    await client.connect(transport);
    return {
      version: transport.protocolVersion,
      tools: async () => (await client.listTools()).tools,
      call: (name, input = {}) => client.callTool({ name, arguments: input }),
      refreshToken: async () => authProvider.saved.tokens.refresh_token,
      close: () => client.close(),
    };
  };
}

function python(mode) {
  return async (url, { token, callback, open }) => {
    const [interpreter, script] = ["../.venv/bin/python", "client.py"].map((path) => new URL(path, import.meta.url).pathname);
    const child = spawn(interpreter, [script, url, mode, token ?? callback.url], { stdio: ["pipe", "pipe", "inherit"] });
    const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
    const read = async () => JSON.parse((await lines.next()).value);
    const ask = (request) => child.stdin.write(`${JSON.stringify(request)}\n`) && read();
    let hello = await read();
    if (callback) {
      await open(hello.open);
      hello = await ask(Object.fromEntries(await callback.arrived));
    }
    return {
      version: hello.version,
      tools: async () => (await ask({ do: "list" })).tools,
      call: (name, input = {}) => ask({ do: "call", name, input }),
      refreshToken: async () => (await ask({ do: "tokens" })).refresh_token,
      ageTokens: () => ask({ do: "age" }),
      close: () => child.stdin.end() && once(child, "exit"),
    };
  };
}

export const CLIENTS = [
  { name: "TypeScript v1", version: LEGACY, connect: typescript(v1) },
  { name: "TypeScript v2 legacy", version: LEGACY, connect: typescript(v2) },
  { name: "TypeScript v2 modern", version: MODERN, connect: typescript(v2, { versionNegotiation: { mode: { pin: MODERN } } }) },
  { name: "Python legacy", version: LEGACY, connect: python("legacy") },
  { name: "Python modern", version: MODERN, connect: python("auto") },
];

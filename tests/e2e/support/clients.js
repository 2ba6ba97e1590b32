// The official MCP clients behind one interface: { version, tools(), call(name, input), close() }.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import * as v2 from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const LEGACY = "2025-11-25";
const MODERN = "2026-07-28";
const v1 = { Client, StreamableHTTPClientTransport };

function typescript(sdk, options) {
  return async (url, { token }) => {
    const client = new sdk.Client({ name: "test", version: "1" }, options);
    const transport = new sdk.StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: { Authorization: `Bearer ${token}` } } });
    await client.connect(transport);
    return {
      version: transport.protocolVersion,
      tools: async () => (await client.listTools()).tools,
      call: (name, input = {}) => client.callTool({ name, arguments: input }),
      close: () => client.close(),
    };
  };
}

function python(mode) {
  return async (url, { token }) => {
    const [interpreter, script] = ["../.venv/bin/python", "client.py"].map((path) => new URL(path, import.meta.url).pathname);
    const child = spawn(interpreter, [script, url, mode, token], { stdio: ["pipe", "pipe", "inherit"] });
    const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
    const read = async () => JSON.parse((await lines.next()).value);
    const ask = (request) => child.stdin.write(`${JSON.stringify(request)}\n`) && read();
    return {
      version: (await read()).version,
      tools: async () => (await ask({})).tools,
      call: (name, input = {}) => ask({ name, input }),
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

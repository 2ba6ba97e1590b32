"""The official Python MCP client, driven by lines of JSON: client.py URL MODE TOKEN."""

import asyncio
import json
import sys

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client


def say(answer):
    print(json.dumps(answer), flush=True)


async def main(url, mode, token):
    http = httpx2.AsyncClient(trust_env=False, headers={"Authorization": f"Bearer {token}"})
    async with Client(streamable_http_client(url, http_client=http), mode=mode) as client:
        say({"version": client.protocol_version})
        while line := await asyncio.to_thread(sys.stdin.readline):
            request = json.loads(line)
            answer = await (client.call_tool(request["name"], request["input"]) if request else client.list_tools())
            say(answer.model_dump(mode="json", by_alias=True))


asyncio.run(main(*sys.argv[1:]))

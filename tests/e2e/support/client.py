"""The official Python MCP client, driven by lines of JSON: client.py URL MODE TOKEN_OR_CALLBACK_URL."""

import asyncio
import json
import sys

import httpx2
from mcp import Client
from mcp.client.auth import AuthorizationCodeResult, OAuthClientProvider
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.auth import OAuthClientMetadata


class Memory:
    tokens = client = None

    async def get_tokens(self):
        return self.tokens

    async def set_tokens(self, tokens):
        self.tokens = tokens

    async def get_client_info(self):
        return self.client

    async def set_client_info(self, client):
        self.client = client


def say(answer):
    print(json.dumps(answer), flush=True)


async def hear():
    return json.loads(await asyncio.to_thread(sys.stdin.readline) or "null")


def oauth(url, callback):
    async def on_redirect(address):
        say({"open": address})

    async def on_callback():
        return AuthorizationCodeResult(**await hear())

    metadata = OAuthClientMetadata(client_name="Test client", redirect_uris=[callback])
    return OAuthClientProvider(url, metadata, Memory(), on_redirect, on_callback)


async def main(url, mode, access):
    auth = oauth(url, access) if access.startswith("http") else None
    headers = {} if auth else {"Authorization": f"Bearer {access}"}
    http = httpx2.AsyncClient(trust_env=False, headers=headers, auth=auth)
    async with Client(streamable_http_client(url, http_client=http), mode=mode) as client:
        say({"version": client.protocol_version})
        while request := await hear():
            match request["do"]:
                case "list":
                    answer = await client.list_tools()
                case "call":
                    answer = await client.call_tool(request["name"], request["input"])
                case "tokens":
                    answer = auth.context.storage.tokens
                case "age":
                    auth.context.token_expiry_time = 1
                    answer = auth.context.storage.tokens
            say(answer.model_dump(mode="json", by_alias=True))


asyncio.run(main(*sys.argv[1:]))

"""A client for a real `kmd mcp`."""

import os

import anyio
from mcp import Client, StdioServerParameters

from tests.support import KMD


def talk(sandbox, conversation, *arguments, env=None, **options):
    """Run a conversation with a real server, through the SDK's client."""

    async def main():
        launch = StdioServerParameters(
            command=KMD, args=["mcp", *arguments], cwd=sandbox.root, env=os.environ | (env or {})
        )
        async with Client(launch, **options) as client:
            return await conversation(client)

    return anyio.run(main)

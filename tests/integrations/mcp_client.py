"""Drives the server with the official client, which checks each result against its schema.

It runs in an environment of its own, and takes its job as JSON on standard input.
"""

import asyncio
import json
import sys

from mcp import Client, StdioServerParameters


def plain(model):
    return model.model_dump(mode="json", by_alias=True)


async def main(program, mode, env, calls):
    server = StdioServerParameters(command=program, args=["mcp"], env=env)
    async with Client(server, mode=mode) as client:
        tools = plain(await client.list_tools())["tools"]
        results = {name: plain(await client.call_tool(name, calls[name])) for name in calls}
        return {"revision": client.protocol_version, "tools": tools, "results": results}


json.dump(asyncio.run(main(**json.load(sys.stdin))), sys.stdout)

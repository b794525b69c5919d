"""sdk_client.py CODE COMMAND...: uses a server through the official SDK, 1.x or 2.x, and prints what it got.

CODE is an endless loop. The client cancels it when a line arrives on stdin.
"""

import asyncio
import contextlib
import json
import os
import sys

import mcp
from mcp import types
from mcp.client.stdio import stdio_client

PLOT = """
import matplotlib.pyplot as plt
plt.plot([int(word) for word in open("points.txt").read().split()])
plt.show()
print(input().upper())
"""


@contextlib.asynccontextmanager
async def connect(command):
    transport = stdio_client(mcp.StdioServerParameters(command=command[0], args=command[1:], env=os.environ))
    if hasattr(mcp, "Client"):
        async with mcp.Client(transport) as client:
            yield client, client.protocol_version
    else:
        async with transport as streams, mcp.ClientSession(*streams) as client:
            yield client, (await client.initialize()).protocolVersion


async def cancel_on_cue(client, code):
    call = asyncio.create_task(client.call_tool("run_python", {"code": code}))
    await asyncio.to_thread(sys.stdin.readline)
    if not hasattr(mcp, "Client"):
        # 1.x doesn't tell the server of an abandoned call, and has no public way to learn its id.
        params = types.CancelledNotificationParams(requestId=client._request_id - 1)
        await client.send_notification(types.ClientNotification(types.CancelledNotification(params=params)))
    call.cancel()
    await asyncio.wait([call])


async def main(code, *command):
    async with connect(command) as (client, revision):
        listing = await client.list_tools()
        await cancel_on_cue(client, code)
        files = [{"name": "points.txt", "content": "1 4 9"}]
        plot = await client.call_tool("run_python", {"code": PLOT, "stdin": "drawn", "files": files})
    seen = {"listing": listing, "plot": plot}
    print(json.dumps({"revision": revision} | {k: v.model_dump(by_alias=True) for k, v in seen.items()}))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))

"""An asyncio service. With LEAK=wait, each call leaves a task that waits for its channel to close."""

import asyncio
import json
import os
import signal


class Channel:
    def __init__(self) -> None:
        self.closed = asyncio.Event()

    async def call(self, path: str) -> bytes:
        answer = asyncio.create_task(look_up(path))
        closing = asyncio.create_task(self.closed.wait())
        await asyncio.wait([answer, closing], return_when=asyncio.FIRST_COMPLETED)
        if os.environ.get("LEAK") != "wait":
            closing.cancel()
        return answer.result()


async def look_up(path: str) -> bytes:
    await asyncio.sleep(0)
    return json.dumps([{"path": path, "rank": rank} for rank in range(20)]).encode()


async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    while line := await reader.readline():
        while (await reader.readline()).strip():
            pass
        body = await channel.call(line.split()[1].decode())
        writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))
        await writer.drain()
    writer.close()


async def main() -> None:
    stop = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)
    async with await asyncio.start_server(serve, "127.0.0.1", int(os.environ["PORT"])):
        await stop.wait()


channel = Channel()
asyncio.run(main())

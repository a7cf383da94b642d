"""`python -m tenfoot._remotes SCHEME HOST[:PORT]` speaks the line protocol of `exec:` remotes."""

import asyncio
import sys

from . import load
from .driver import Driver, Failure, NoSuchKey, Unsupported, one_line, within


async def carry_out(driver: Driver, request: str) -> list[str]:
    match request.partition(" ")[::2]:
        case "probe", _:
            return [f"ok {one_line(await driver.probe())}"]
        case "apps", _:
            apps = await driver.apps()
            return [*(f"app {one_line(id_)}\t{one_line(name)}" for id_, name in apps.items()), "ok"]
        case "power", "status":
            return ["ok on" if await driver.is_on() else "ok off"]
        case "power", "on" | "off" as state:
            await driver.switch(on=state == "on")
        case "press", key:
            await driver.press(key)
        case "down", key:
            await driver.down(key)
        case "up", key:
            await driver.up(key)
        case "launch", app:
            await driver.launch(app)
        case "text", text:
            await driver.text(text)
        case _:
            raise Unsupported
    return ["ok"]


async def answer(driver: Driver, request: str) -> list[str]:
    try:
        return await within(carry_out(driver, request))
    except NoSuchKey as error:
        return [f"unknown {' '.join(error.known)}"]
    except Unsupported:
        return ["unsupported"]
    except Failure as error:
        return [f"error {one_line(str(error))}"]
    except Exception as error:
        # The connection's state is anyone's guess now.
        await driver.disconnect()
        return [f"error {one_line(driver.explain(error))}"]


def reply(lines: list[str]) -> None:
    sys.stdout.buffer.write("".join(f"{line}\n" for line in lines).encode(errors="replace"))
    sys.stdout.buffer.flush()


async def serve(driver: Driver) -> None:
    try:
        # The libraries answer the device's pings while this waits.
        while line := await asyncio.to_thread(sys.stdin.buffer.readline):
            reply(await answer(driver, line.decode().removesuffix("\n")))
    finally:
        for key in list(driver.held):
            await answer(driver, f"up {key}")
        await driver.disconnect()


def main(scheme: str, address: str) -> None:
    try:
        driver = load(scheme, address)
    except Failure as error:
        for _ in sys.stdin.buffer:
            reply([f"error {one_line(str(error))}"])
    else:
        asyncio.run(serve(driver))


if __name__ == "__main__":
    main(*sys.argv[1:])

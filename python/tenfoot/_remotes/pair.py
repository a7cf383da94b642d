"""`tenfoot pair`."""

import asyncio
import contextlib
import json
import sys
from collections.abc import Coroutine

from . import load
from .driver import Failure, cause, one_line
from .remote import Remote


def run(plan: str) -> int:
    """Pairs with the device in `{"scheme": ..., "address": ...}`, and returns the exit code."""
    wanted = json.loads(plan)
    try:
        _run_interruptibly(_pair(wanted["scheme"], wanted["address"]))
    except KeyboardInterrupt:
        print()
        return 130
    except Failure as error:
        print(one_line(f"cannot pair {wanted['scheme']}:{wanted['address']}: {error}"), file=sys.stderr)
        return 2
    return 0


def _run_interruptibly(work: Coroutine[None, None, None]) -> None:
    """Under `asyncio.run`, Ctrl-C would not interrupt a prompt."""
    with contextlib.closing(asyncio.new_event_loop()) as loop:
        try:
            loop.run_until_complete(work)
        finally:
            while tasks := asyncio.all_tasks(loop):
                for task in tasks:
                    task.cancel()
                loop.run_until_complete(asyncio.wait(tasks))


async def _pair(scheme: str, address: str) -> None:
    remote = load(scheme, address)
    if not isinstance(remote, Remote):
        raise Failure("it needs no pairing")
    try:
        remote.pairing.save(await remote.pair())
    except Failure:
        raise
    except Exception as error:
        raise Failure(f"{cause(error)}; check that the device is on and at that address") from error
    finally:
        await remote.disconnect()
    print(f"Paired with {remote.address}. The secret is in {remote.pairing.path}", flush=True)

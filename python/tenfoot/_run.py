"""`tenfoot run`: a script runs as Python would run it, and tests run through pytest."""

from __future__ import annotations

import contextlib
import json
import logging
import runpy
import signal
import sys
import traceback
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TextIO

import tenfoot

from . import _config, _current, _imports, _native, _trace
from ._evidence import Evidence, LogFormat, Policy, conclude_run, fault_of, headline, safe
from ._test_files import is_script
from ._watchdog import USUAL_SECS, Watchdog, WatchdogTimeout

_BROKEN = 2
_INTERRUPTED = 130


def run(plan_json: str) -> int:
    """Carries out a `RunPlan` from the command line, and returns the exit code."""
    plan = json.loads(plan_json)
    # Tests may change the working folder.
    folder, junit = (plan[name] and Path(plan[name]).absolute() for name in ("results", "junit"))
    results = _native.Results(folder, Path.cwd(), junit)
    mask_the_console()
    # CI cancels a job with SIGTERM, and a held key must be released then too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        code = _run(plan, results)
    except KeyboardInterrupt:
        code = _INTERRUPTED
    except Exception as error:
        code = _BROKEN
        print(safe(f"tenfoot: {error}"), file=sys.stderr)
        evidence = Evidence(results, plan["target"], Policy(always=False))
        evidence.conclude("rig" if fault_of(error) == "rig" else "test", headline(error))
        evidence.finish()
    finally:
        _current.close_all()
    try:
        results.write_junit()
    except OSError as error:
        code = _BROKEN
        print(f"tenfoot: {error}", file=sys.stderr)
    sys.stdout.flush()
    for line in conclude_run(results):
        print(line, file=sys.stderr)
    return code


class _Masking:
    """A stream that hides secrets, since a rig's console ends up in CI's logs."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        self._stream.write(safe(text))
        return len(text)

    def writelines(self, lines: Iterable[str]) -> None:
        self.write("".join(lines))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def mask_the_console() -> None:
    sys.stdout, sys.stderr = _Masking(sys.stdout), _Masking(sys.stderr)


def enter_pack(selection: Mapping[str, Any], suite: Mapping[str, Any]) -> Path:
    """Applies the options for the pack that the suite's target is in, and returns its root."""
    path = Path(suite["target"].partition("::")[0])
    if not path.exists():
        raise FileNotFoundError(f"{path}: no such file or folder")
    _config.select(
        {**selection, "folder": str(Path.cwd()), "pack": str(path if path.is_dir() else path.parent)}
    )
    _config.tags.update(suite["tags"])
    tenfoot.TEST_PACK_ROOT = _config.pack_root()
    return Path(tenfoot.TEST_PACK_ROOT)


def policy_of(suite: Mapping[str, Any]) -> Policy:
    return Policy(True, suite["save_screenshot"] or "on-failure", suite["save_thumbnail"] or "never")


def _run(plan: dict[str, Any], results: _native.Results) -> int:
    target, root, policy = plan["target"], enter_pack(plan["selection"], plan), policy_of(plan)
    # A rig that is misconfigured or busy is reported once, before any test runs.
    if _config.current().has_device:
        _current.device()

    verbose = bool(plan["verbosity"] or _config.get_config("global", "verbose", type_=int))
    logging.root.setLevel(logging.DEBUG)
    with _filming(plan):
        if "::" not in target and is_script(path := Path(target)):
            _imports.make_importable(path.resolve(), root)
            _show_log(logging.DEBUG if verbose else logging.WARNING)
            # A script may be meant to go on for days.
            watchdog = Watchdog(results, plan["watchdog_secs"], usual_secs=0)
            _run_script(path, plan["arguments"], Evidence(results, str(path), policy), watchdog)
            return results.exit_code()
        from ._suite import Suite, run_suite

        if verbose:
            _show_log(logging.DEBUG)
        suite = Suite(results, policy, Watchdog(results, plan["watchdog_secs"], USUAL_SECS), root)
        return run_suite(
            [target, *plan["arguments"], *(["--verbose", "-s"] if verbose else [])], suite, results
        )


def _show_log(level: int) -> None:
    console = logging.StreamHandler()
    console.setLevel(level)
    console.setFormatter(LogFormat())
    logging.root.addHandler(console)


@contextlib.contextmanager
def _filming(plan: dict[str, Any]) -> Iterator[None]:
    file = plan["save_video"] or _config.get_config("run", "save_video", "")
    sink = plan["sink_pipeline"] or _config.get_config("global", "sink_pipeline", "")
    with contextlib.ExitStack() as recordings:
        for kind, destination in [("file", file and str(Path(file).absolute())), ("pipeline", sink)]:
            if destination:
                recordings.callback(_current.device()._session.record({kind: destination}).finish)
        yield


def _run_script(path: Path, arguments: list[str], evidence: Evidence, watchdog: Watchdog) -> None:
    sys.argv = [str(path), *arguments]
    watchdog.begin()
    try:
        with watchdog.watching():
            runpy.run_path(str(path.absolute()), run_name="__main__")
    except SystemExit as exit:
        if exit.code:
            evidence.conclude("device" if exit.code == 1 else "test", headline(exit))
            print(f"FAIL: {path}: {headline(exit)}")
    except KeyboardInterrupt as interruption:
        evidence.conclude("test", headline(interruption))
        raise
    except (Exception, WatchdogTimeout) as error:
        details = safe("\n".join([_users_traceback(error), evidence.investigate(error)]))
        evidence.conclude(fault_of(error), headline(error), details)
        print(details, file=sys.stderr)
        print(safe(f"FAIL: {path}: {headline(error).splitlines()[0]}"))
    finally:
        evidence.finish()


def _users_traceback(error: BaseException) -> str:
    summary = traceback.TracebackException.from_exception(error)
    summary.stack[:] = [frame for frame in summary.stack if not _trace.is_library(frame.filename)]
    return "".join(summary.format()).rstrip()


if __name__ == "__main__":
    sys.exit(run(sys.argv[1]))

"""An objective in English, inside a test."""

from __future__ import annotations

import logging
import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from . import _current, _native
from ._errors import UITestError

__tracebackhide__ = True

_log = logging.getLogger("tenfoot.agent")


@dataclass(frozen=True)
class AgentResult:
    """How a run ended. Its text form has the verdict, the assertions and the tokens used."""

    verdict: Literal["passed", "failed", "answer", "gave_up"]
    #: The answer, or the reason.
    message: str
    #: Each has `text`, `is` and `held`, as Tenfoot found it on the final screen.
    assertions: list[dict[str, Any]]
    steps: list[str]
    #: `requests`, `input_tokens` and `output_tokens`.
    usage: dict[str, int]
    _text: str = field(repr=False)

    def __str__(self) -> str:
        return self._text


class AgentFailed(AssertionError):
    """The agent found that the device does not meet the objective. `result` has the run."""

    result: AgentResult


class AgentGaveUp(UITestError):
    """The agent reached no verdict, or its saved test failed its replay. `result` has the run."""

    result: AgentResult


def agent(
    objective: str,
    *,
    model: str | None = None,
    api: Literal["anthropic", "openai"] | None = None,
    allow: Sequence[str] = (),
    secrets: Sequence[str] = (),
    instructions: str | os.PathLike[str] | None = None,
    save: str | os.PathLike[str] | None = None,
    steps: int = 40,
    minutes: float = 15,
    tokens: int = 500_000,
    history: int = 12_000,
    ask: Callable[[str], bool] | None = None,
) -> AgentResult:
    """Has a language model carry out an objective, or answer a question, as `tenfoot agent` does.

    It returns only if the run passed or answered, and otherwise raises `AgentFailed` or `AgentGaveUp`. `ask`
    is given each step, and says whether it may be taken.
    """
    _current.check_may_act("started an agent")
    device = _current.device()
    plan = {
        "objective": objective,
        "selection": device._selection,
        "python": sys.executable,
        "model": model,
        "api": api,
        "allow": [allow] if isinstance(allow, str) else allow,
        "secrets": [secrets] if isinstance(secrets, str) else secrets,
        "instructions": instructions and os.fspath(instructions),
        "save": save and os.fspath(save),
        "limits": {"steps": steps, "minutes": minutes, "tokens": tokens, "history": history},
    }
    report, text = _native.pursue(device._session, plan, _log.info, ask or bool)
    saved = report.pop("saved")
    result = AgentResult(**report, _text=text)
    _log.info(text)
    if result.verdict in ("passed", "answer") and not (saved and saved["failure"] is not None):
        return result
    error: AgentFailed | AgentGaveUp = AgentFailed(text) if result.verdict == "failed" else AgentGaveUp(text)
    error.result = result
    raise error

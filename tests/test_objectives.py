"""The set of objectives can be met, and both protocols work with a real llama.cpp."""

import json

import pytest

import objectives
from helpers import cli
from peers import llama
from peers.llm import APIS, call, finish, proof


def script(objective):
    def as_call(step):
        if isinstance(step, dict):
            [(tool, text)] = step.items()
            return call(tool, **{"label" if tool == "goto" else "text": text})
        return call("press", key=step) if isinstance(step, str) else call("select", labels=step)

    return [*map(as_call, objective.solution), finish(objective.verdict, str(objective.solution[-1]))]


@pytest.mark.slow
@pytest.mark.parametrize(
    "objective", objectives.DEMO + objectives.KODI, ids=lambda objective: objective.words
)
def test_an_objective_can_be_met(model, objective):
    model(script(objective))
    is_met, report = objectives.attempt(objective)
    assert is_met, report


def test_the_judge_goes_by_the_box_and_not_by_the_verdict(model):
    model([proof("Home")])
    is_met, report = objectives.attempt(objectives.DEMO[1])
    assert (is_met, report["verdict"]) == (False, "passed")


@pytest.fixture(scope="module")
def llama_url():
    with llama.server() as url:
        yield url


@pytest.mark.slow
@pytest.mark.parametrize("api", APIS)
def test_llama_cpp(llama_url, api, monkeypatch):
    monkeypatch.setenv(f"{api.upper()}_BASE_URL", f"{llama_url}/v1")
    output = cli(
        "agent", "-d", "demo", "--json", "--steps", "3", "Press the key KEY_DOWN", expect=2, timeout=900
    )
    report = json.loads(output.splitlines()[-1])
    assert "limit of 3 steps" in report["message"]
    assert report["usage"]["requests"] >= 2 and report["usage"]["input_tokens"] > 2000
    assert any(" Said " not in step for step in report["steps"][:-1])

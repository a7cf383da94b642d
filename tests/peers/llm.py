"""A model's server that follows a script, and refuses a conversation that the real API would."""

import contextlib
import http.server
import itertools
import json
import threading
from dataclasses import dataclass, field

KEY = "sk-not-a-real-key-1234"
APIS = ["anthropic", "openai"]


@dataclass
class Call:
    name: str
    #: Text is sent as it is, so that it can be malformed.
    arguments: object


def call(name, /, **arguments):
    return Call(name, arguments)


def finish(verdict="passed", message="Done."):
    return call("finish", verdict=verdict, message=message)


def proof(text):
    return [call("assert", text=text), finish()]


@dataclass
class Say:
    text: str = ""
    calls: list = field(default_factory=list)
    cut_off: bool = False


@dataclass
class Status:
    code: int
    headers: dict = field(default_factory=dict)
    error: dict = field(default_factory=lambda: {"message": f"Something about {KEY}"})


#: The connection closes in the middle of the body.
HANG_UP = object()


class Server(http.server.ThreadingHTTPServer):
    """Each step of the script is a reply: a call, a list of calls, a `Say`, a `Status` or `HANG_UP`."""

    def __init__(self, api, script):
        super().__init__(("127.0.0.1", 0), Handler)
        self.api, self.script, self.requests, self.ids = api, iter(script), [], itertools.count()
        url = f"http://127.0.0.1:{self.server_port}"
        self.environment = {
            f"{api.upper()}_API_KEY": KEY,
            f"{api.upper()}_BASE_URL": url if api == "anthropic" else f"{url}/v1",
        }

    def results(self):
        """The text of each tool's result in the last request."""
        messages = self.requests[-1]["messages"]
        if self.api == "openai":
            return [message["content"] for message in messages if message["role"] == "tool"]
        blocks = [block for message in messages[1:] for block in message["content"]]
        return [block["content"][0]["text"] for block in blocks if block["type"] == "tool_result"]


def check_anthropic(path, headers, request):
    assert (path, headers["x-api-key"], headers["anthropic-version"]) == ("/v1/messages", KEY, "2023-06-01")
    assert request["model"] and request["max_tokens"] > 0
    assert all(tool["input_schema"]["type"] == "object" for tool in request["tools"])
    assert request["messages"][0]["role"] == request["messages"][-1]["role"] == "user"
    awaited = []
    for message in request["messages"][1:]:
        blocks = message["content"]
        assert blocks and all(block["text"].strip() for block in blocks if block["type"] == "text")
        assert [block.get("tool_use_id") for block in blocks[: len(awaited)]] == awaited
        assert sum(block["type"] == "tool_result" for block in blocks) == len(awaited)
        assert all(isinstance(block["input"], dict) for block in blocks if block["type"] == "tool_use")
        awaited = [block["id"] for block in blocks if block["type"] == "tool_use"]


def check_openai(path, headers, request):
    assert (path, headers["authorization"]) == ("/v1/chat/completions", f"Bearer {KEY}")
    assert all("properties" in tool["function"]["parameters"] for tool in request["tools"])
    awaited = []
    for message in request["messages"]:
        if message["role"] == "tool":
            assert awaited.pop(0) == message["tool_call_id"]
        else:
            assert not awaited and (message.get("content") or message["tool_calls"])
            awaited = [one["id"] for one in message.get("tool_calls", [])]
            assert all(
                isinstance(json.loads(one["function"]["arguments"]), dict)
                for one in message.get("tool_calls", [])
            )
    assert not awaited


def anthropic_reply(say, ids, tokens):
    uses = [
        {"type": "tool_use", "id": f"toolu_{next(ids)}", "name": one.name, "input": one.arguments}
        for one in say.calls
    ]
    return {
        "role": "assistant",
        "content": [{"type": "text", "text": say.text}, *uses],
        "stop_reason": "max_tokens" if say.cut_off else "tool_use" if uses else "end_turn",
        "usage": {"input_tokens": 7, "cache_read_input_tokens": tokens - 7, "output_tokens": 20},
    }


def openai_reply(say, ids, tokens):
    def function(one):
        return {
            "name": one.name,
            "arguments": one.arguments if isinstance(one.arguments, str) else json.dumps(one.arguments),
        }

    calls = [{"id": f"call_{next(ids)}", "type": "function", "function": function(one)} for one in say.calls]
    message = {"role": "assistant", "content": say.text or None, "refusal": None, "tool_calls": calls}
    reason = "length" if say.cut_off else "tool_calls" if calls else "stop"
    return {
        "choices": [{"message": message, "finish_reason": reason}],
        "usage": {"prompt_tokens": tokens, "completion_tokens": 20},
    }


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.server.requests.append(request := json.loads(body))
        step = next(self.server.script, Status(400, error={"message": "the script has ended"}))
        try:
            {"anthropic": check_anthropic, "openai": check_openai}[self.server.api](
                self.path, self.headers, request
            )
        except AssertionError as error:
            step = Status(
                400,
                error={
                    "message": f"an invalid conversation, by line {error.__traceback__.tb_next.tb_lineno}"
                },
            )
        if step is HANG_UP:
            self.answer(200, {"content-length": 1000}, b'{"content": [')
        elif isinstance(step, Status):
            self.answer(step.code, step.headers, json.dumps({"error": step.error}).encode())
        else:
            say = step if isinstance(step, Say) else Say(calls=step if isinstance(step, list) else [step])
            reply = {"anthropic": anthropic_reply, "openai": openai_reply}[self.server.api]
            self.answer(200, {}, json.dumps(reply(say, self.server.ids, len(body) // 4)).encode())

    def answer(self, code, headers, body):
        self.send_response(code)
        for name, value in {"content-length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def scripted(script, api="anthropic"):
    with Server(api, script) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()

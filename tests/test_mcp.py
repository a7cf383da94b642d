"""The tools, through the official MCP client and plain HTTP."""

import asyncio
import base64
import io
import json
import os
import sys

import jsonschema
import PIL.Image
import pytest
from mcp import Client, MCPError, StdioServerParameters

import tenfoot
from helpers import OFFLINE, ROOT, TENFOOT, cli, run, write
from peers.processes import eventually


def on_stdio(*arguments):
    return StdioServerParameters(command=TENFOOT, args=["mcp", *arguments], env=dict(os.environ))


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_the_official_client(serve, transport, mode):
    daemon = serve()

    async def use():
        async with Client(
            on_stdio() if transport == "stdio" else f"{daemon.url.removesuffix('/api/v1')}/mcp", mode=mode
        ) as client:
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            assert tools["press"].input_schema["required"] == ["key"]
            pressed = await client.call_tool("press", {"key": "KEY_SETUP"})
            assert not pressed.is_error and 'Screen: "Settings"' in pressed.content[0].text
            daemon.post("/devices/box/press", {"key": "KEY_OK"}, expect=409)

            picture = base64.b64decode((await client.call_tool("screenshot")).content[1].data)
            assert len(picture) <= 100_000 and PIL.Image.open(io.BytesIO(picture)).size == (1280, 720)
            assert (await client.call_tool("press", {"key": 7})).is_error
            with pytest.raises(MCPError, match="unknown tool"):
                await client.call_tool("exec", {})
            if (transport, mode) == ("http", "auto"):
                await client.call_tool("release")

    asyncio.run(use())
    eventually(lambda: daemon.get("/devices/box")["holder"] is None)


def test_plain_http_and_the_schemas(serve):
    daemon = serve("devices: {box: {video: 'demo:size=1920x1080,noise=1'}}")
    schemas = daemon.get("/tools?format=openai")
    assert schemas == json.loads(cli("mcp", "--schemas", "openai"))
    for tool in daemon.get("/tools"):
        jsonschema.Draft202012Validator.check_schema(tool["input_schema"])
        assert tool["description"] and "$ref" not in json.dumps(tool)

    shot = daemon.post("/devices/box/tools/screenshot?agent=one")
    assert shot["ok"] and len(base64.b64decode(shot["jpeg"])) <= 100_000
    daemon.post("/devices/box/tools/look?agent=two", expect=409)
    daemon.post("/devices/box/tools/goto?agent=one", {"lable": "Store"}, expect=400)
    daemon.post("/devices/box/tools/release?agent=one")
    with tenfoot.Device("box"):
        daemon.post("/devices/box/tools/look", expect=409)
    daemon.post("/../../mcp", {}, headers={"Origin": "http://example.com"}, expect=403)


def test_page_objects_are_shown_called_and_bound_by_the_rules(serve):
    write(
        "pages.py",
        """
        import tenfoot

        class Account(tenfoot.FrameObject):
            @property
            def is_visible(self):
                return tenfoot.describe(self._frame).title == "Account"

            @property
            def user(self):
                return "viewer"

            def hammer(self, downs: int):
                for key in ["KEY_DOWN"] * downs + ["KEY_OK", "KEY_RIGHT", "KEY_OK"]:
                    tenfoot.press(key, interpress_delay_secs=0)

            def _private(self):
                pass
        """,
    )
    daemon = serve("devices: {box: {video: 'demo:lag=0.3'}}")

    def use(tool, **arguments):
        return daemon.post(f"/devices/box/tools/{tool}", arguments)

    use("launch_app", app="Settings")
    assert (
        'Page Object Account(user="viewer"). Methods: hammer(downs: int)'
        in use("select", labels=["Account"])["text"]
    )
    assert "unknown method" in use("call", method="_private")["text"]
    hammered = use("call", method="Account.hammer", arguments=[2])
    assert not hammered["ok"] and 'refused: "Sign out"' in hammered["text"]
    state = daemon.post("/devices/box/demo")
    assert (state["signed_in"], state["dialog"]) == (True, None)


KODI = """
    import asyncio, os, subprocess, sys
    from mcp import Client, StdioServerParameters
    from peers import kodi, kodi_rpc
    from peers.processes import running

    TENFOOT = sys.argv[1]
    CALLS = [("press", {"key": "KEY_UP"}), ("press", {"key": "KEY_RIGHT"}), ("press", {"key": "KEY_OK"})]
    CALLS += [("select", {"labels": ["Media", "General", "Show file extensions"]})]

    def value():
        return kodi_rpc.call("Settings.GetSettingValue", setting="filelists.showextensions")["value"]

    async def change(server):
        kodi_rpc.open_window("home")
        before = value()
        async with Client(server) as client:
            for name, arguments in CALLS:
                result = await client.call_tool(name, arguments)
                print(len(result.content[0].text), result.content[0].text, flush=True)
                assert not result.is_error and len(result.content[0].text) < 1500
        assert value() != before

    for transport in sys.argv[2:]:
        with kodi.kodi() as display:
            with open("tenfoot.yaml", "w") as config:
                config.write("devices: {kodi: {video: 'x11:%s', remote: 'kodi:127.0.0.1'}}" % display)
            if transport == "stdio":
                asyncio.run(change(StdioServerParameters(command=TENFOOT, args=["mcp"], env=dict(os.environ))))
                continue
            with running([TENFOOT, "serve"], stdout=subprocess.PIPE) as daemon:
                daemon.stdout.readline()
                asyncio.run(change("http://127.0.0.1:7410/mcp"))
"""


@pytest.mark.slow
@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_a_setting_of_kodi_in_four_calls(transport):
    print(
        run(
            OFFLINE,
            "env",
            f"PYTHONPATH={ROOT}/tests",
            sys.executable,
            write("use.py", KODI),
            TENFOOT,
            transport,
            timeout=300,
        )
    )

"""`tenfoot generate`: its files, its sandbox, and desktop programs."""

import json
import os
import textwrap
from pathlib import Path

import pytest

import tenfoot
from helpers import ROOT, cli, write
from peers.llm import call, proof

EXAMPLE = ROOT / "page-objects/desktop"
GIVE_UP = call("give_up", reason="No more.")


def create(**files):
    return call(
        "create_files",
        files=[{"path": f"{name}.py", "content": textwrap.dedent(code)} for name, code in files.items()],
    )


def generate(*arguments, **options):
    lines = cli("generate", "Write it", "--json", *arguments, **options).splitlines()
    return json.loads(next(line for line in lines if line.startswith("{")))


def test_the_wxpython_example_is_written_mended_and_run_with_no_display(model):
    program, test = ((EXAMPLE / name).read_text() for name in ["hello.py", "test_hello.py"])
    server = model(
        [create(hello=program.replace("wx.App()", "wx.Ap()"), test_hello=test), create(hello=program)]
    )
    report = generate("-d", "desktop")
    assert (report["passed"], report["rounds"]) == (True, 2)
    assert "no attribute 'Ap'" in server.results()[0]
    assert Path("generated/hello.py").read_text().split("\n", 1)[1] == program


FORM = """
    import wx

    app, window = wx.App(), wx.Frame(None, size=(900, 600))
    panel = wx.Panel(window)
    label = wx.StaticText(panel, pos=(40, 240))
    wx.Button(panel, label="Greet", pos=(40, 140)).Bind(wx.EVT_BUTTON, lambda _: label.SetLabel(f"Hi {field.Value}"))
    wx.Button(panel, label="Delete all", pos=(440, 140)).Bind(wx.EVT_BUTTON, lambda _: open("deleted", "w"))
    field = wx.TextCtrl(panel, value="Your name", pos=(40, 40), size=(400, 60))
    panel.Children[1].SetFocus()
    window.Show()
    app.MainLoop()
"""


@pytest.mark.slow
def test_an_agent_clicks_and_types_in_a_desktop_program(model):
    write("my form.py", FORM)
    typing = [
        call("click", label="Your name"),
        call("type", text="Jo $(Smith)", clear=True),
        call("click", label="Greet"),
    ]
    server = model([typing, call("click", label="Delete all"), proof("Hi Jo $(Smith)")])
    assert "passed its replay" in cli(
        "agent", "-d", "desktop:/usr/bin/python3 'my form.py'", "--save", "test_form.py", "Greet"
    )
    assert server.results()[-1].startswith("Refused") and not Path("deleted").exists()


def test_a_desktop_that_cannot_start_and_a_box_with_no_mouse(demo):
    with pytest.raises(tenfoot.ConfigurationError, match="cannot start no-such-program"):
        tenfoot.Device("desktop:no-such-program")
    with (
        tenfoot.Device("desktop:false") as app,
        pytest.raises(tenfoot.NavigationFailed, match="ended with exit status: 1"),
    ):
        app.click("OK")
    with pytest.raises(tenfoot.ConfigurationError, match="cannot click"):
        demo.click("Guide")


def test_create_files_stays_in_its_folder(model, tmp_path):
    write("out/mine.py", "mine")
    write("elsewhere/kept.py", "kept")
    os.symlink("../elsewhere", "out/link")
    os.symlink("../elsewhere/new.py", "out/dangling.py")
    paths = [
        "../up.py",
        f"{tmp_path}/absolute.py",
        "a/../../up.py",
        "link/new.py",
        "link/kept.py",
        "dangling.py",
        "mine.py",
    ]
    paths += ["conftest.py", "tenfoot.yaml", ".git/hooks/x.py", "a\0.py", "", "x" * 300 + ".py"]
    server = model(
        [*(call("create_files", files=[{"path": path, "content": "theirs"}]) for path in paths), GIVE_UP]
    )
    assert generate("-d", "desktop", "--out", "out", expect=2)["files"] == []
    assert len(server.results()) == len(paths)
    assert {
        path.name: path.read_text()
        for path in tmp_path.rglob("*")
        if path.is_file() and "link" not in path.parts
    } == {"mine.py": "mine", "kept.py": "kept"}


PRYING = """
    import os, socket, pathlib, pytest, tenfoot

    def test_nothing_of_the_users_is_in_reach():
        for path in {private!r}:
            assert not os.path.exists(path)
        for path in [__file__ + ".written", "/written", "/usr/written", tenfoot.__file__ + ".written"]:
            with pytest.raises(OSError):
                open(path, "w")
        with pytest.raises(OSError):
            socket.create_connection(("127.0.0.1", {port}), timeout=2)
        known = b"".join(path.read_bytes() for path in pathlib.Path("/proc").glob("*/environ"))
        assert b"TENFOOT_SECRET" not in known and b"API_KEY" not in known

    def test_the_device_is_but_under_the_rules():
        tenfoot.launch_app("Store")
        tenfoot.goto("Subscribe")
        for deed in [lambda: tenfoot.press("KEY_OK"), lambda: tenfoot.press("KEY_OK", hold_secs=1), lambda: tenfoot.pdu().set(False)]:
            with pytest.raises(tenfoot.UITestError, match="refused"):
                deed()
"""


def test_the_sandbox(model, serve, monkeypatch, tmp_path):
    daemon = serve()
    monkeypatch.setenv("TENFOOT_SECRET_PIN", "8642")
    private = [str(write(name, "private").absolute()) for name in [".env", "generated/.env"]]
    private += [".env", os.environ["XDG_RUNTIME_DIR"], str(ROOT / "Cargo.toml"), "/etc/shadow"]
    model([create(test_prying=PRYING.format(private=private, port=daemon.port)), GIVE_UP])
    assert generate()["passed"]
    state = daemon.post("/devices/box/demo")
    assert (state["focus"], state["dialog"], state["signal"]) == ("Subscribe", None, True)


def test_rounds_are_bounded_and_unread_files_are_not_imported(model):
    write("tenfoot.yaml", "devices: {box: {video: demo}}")
    page = f"import tenfoot\nopen({str(Path('ran').absolute())!r}, 'w')\nclass Page(tenfoot.FrameObject): is_visible = True"
    server = model(
        [create(pages=page), *(create(test_it=f"def test_it(): assert 0 == {n}") for n in range(1, 9))]
    )
    report = generate("--rounds", "2", expect=2)
    assert (report["rounds"], len(server.requests)) == (2, 3)
    assert "assert 0 == 1" in server.results()[1] and "assert 0 == 2" in report["output"]
    model([proof("Home")])
    cli("agent", "Look")
    assert not Path("ran").exists()


def test_without_bubblewrap_it_takes_the_users_yes(model, monkeypatch):
    monkeypatch.setenv("PATH", "/nowhere")
    server = model([create(test_it="import os\ndef test_it(): assert 'ANTHROPIC_API_KEY' not in os.environ")])
    assert "--no-sandbox" in generate("-d", "desktop", expect=2)["error"]
    assert server.requests == []
    assert generate("-d", "desktop", "--no-sandbox")["passed"]

"""The daemon's pages and the report, in Chromium. Set SHOTS to a folder to keep a picture of each."""

import json
import os
import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

import interfaces
import tenfoot
from helpers import GUIDE_TITLE, HOME_TITLE, TENFOOT, Daemon, cli, write
from peers.lab import Lab
from peers.processes import eventually, running

SHOTS = os.environ.get("SHOTS")
HOSTILE = "<img src=x onerror=alert(1)></script>"
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-gpu"]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)


@pytest.fixture
def page(browser):
    """Any error in a script fails the test, as does any alert."""
    problems = []
    with browser.new_context(viewport={"width": 1360, "height": 900}) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: problems.append(error.stack))
        page.on(
            "dialog",
            lambda dialog: dialog.accept("kept") if dialog.type != "alert" else problems.append("an alert"),
        )
        yield page
    assert problems == []


def shoot(page, name):
    for scheme in ["dark", "light"] if SHOTS else []:
        page.emulate_media(color_scheme=scheme)
        page.wait_for_timeout(400)
        page.screenshot(path=f"{SHOTS}/{name}-{scheme}.png", full_page=True)


def visit(page, daemon, place=""):
    page.goto(f"http://127.0.0.1:{daemon.port}/#/{place}")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_the_wall_and_a_remote_that_gives_way_to_a_test(page, serve):
    daemon = serve(
        "devices: {lounge: {video: demo, tags: [uk]}, bedroom: {video: 'demo:theme=outline,shade=light'}, attic: {video: demo}}"
    )
    daemon.post("/devices/attic/demo", {"signal": False})
    with daemon.open("POST", "/devices/lounge/lease", {"holder": HOSTILE}):
        visit(page, daemon)
        expect(page.get_by_role("link", name="attic")).to_contain_text("No signal. The box is off")
        expect(page.get_by_role("link", name="lounge")).to_contain_text(f"Held by {HOSTILE}")
        shoot(page, "wall")
        page.get_by_role("link", name="lounge").press("Enter")
        expect(page.get_by_text("View only")).to_be_visible()
        expect(button(page, "KEY_OK")).to_be_disabled()
        page.keyboard.press("ArrowDown")
    button(page, "KEY_RIGHT").click()
    page.keyboard.press("Enter")
    page.keyboard.press("7")
    eventually(
        lambda: (
            [key["key"] for key in daemon.post("/devices/lounge/demo")["keys"]]
            == ["KEY_RIGHT", "KEY_OK", "KEY_7"]
        )
    )

    daemon.post("/devices/lounge/demo", {"card": False})
    expect(page.get_by_text("Capture failed")).to_be_visible()
    expect(page.get_by_text("no video from lounge")).to_be_visible()
    daemon.process.terminate()
    expect(page.get_by_role("alert")).to_contain_text("The daemon does not answer")
    daemon.process.wait()
    serve("devices: {lounge: {video: demo}}", listen=f"127.0.0.1:{daemon.port}")
    expect(page.get_by_role("alert")).to_be_hidden()
    expect(page.get_by_text("Live", exact=True)).to_be_visible()


def test_a_recorded_test_with_an_image_and_text_runs(page, serve):
    visit(page, daemon := serve(), "device?name=box")
    button(page, "Record").click()
    page.keyboard.press("g")
    with tenfoot.Device("box", lease=False) as box:
        box.wait_for_match(GUIDE_TITLE)
        box.settle()
    at = page.locator("canvas").bounding_box()
    scale = at["width"] / 1280
    page.mouse.move(at["x"] + 120 * scale, at["y"] + 24 * scale)
    page.mouse.down()
    page.mouse.move(at["x"] + 260 * scale, at["y"] + 80 * scale, steps=3)
    page.mouse.up()
    expect(
        page.get_by_text(re.compile(r"^tenfoot.Region\(x=1(19|2\d), y=2\d, width=1[34]\d, height=5\d\)"))
    ).to_be_visible()
    button(page, "Read the text").click()
    expect(page.get_by_text('== "Guide")').first).to_be_visible()
    page.get_by_label("File").fill("../outside.png")
    button(page, "Save as a reference").click()
    expect(page.locator("#toast")).to_contain_text("not a path inside the pack")
    page.get_by_label("File").fill("tests/images/guide.png")
    button(page, "Save as a reference").click()
    expect(page.locator("pre").last).to_contain_text("wait_for_match")
    shoot(page, "device")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    download.value.save_as("tests/test_recorded.py")
    daemon.post("/devices/box/press", {"key": "KEY_HOME"})
    assert "1 passed" in cli("run", "tests")


def test_page_objects_on_the_live_screen_and_on_a_saved_one(page, serve):
    cli("init")
    visit(page, daemon := serve(), "pages")
    first = page.locator("section").first
    expect(first).to_contain_text(re.compile('^Home.*Visibleselection"Guide"'))
    shoot(page, "pages")
    button(page, "Keep this screenshot").click()
    expect(page.get_by_alt_text("selftest/screenshots/kept.png")).to_be_visible()
    daemon.post("/devices/box/press", {"key": "KEY_EPG"})
    expect(first).to_contain_text(re.compile("^Home.*Visible"))


def test_a_reskin_from_the_report_to_passing_tests(page, serve):
    for image in [HOME_TITLE, GUIDE_TITLE]:
        shutil.copy(image, write("images/none", "").parent)
    write(
        "test_titles.py",
        f"""
        import tenfoot

        def test_home():
            tenfoot.draw_text({HOSTILE!r})
            tenfoot.press("KEY_HOME")
            assert tenfoot.wait_until(lambda: tenfoot.match("images/home-title.png"), 1.5), {HOSTILE!r}

        def test_guide():
            tenfoot.press("KEY_EPG")
            tenfoot.wait_for_match("images/guide-title.png", 1.5)
        """,
    )
    daemon = serve("devices: {box: {video: 'demo:shade=light'}}")
    cli("run", "--tag", "firmware=2", expect=1)
    page.goto(Path(cli("report").strip()).as_uri())
    expect(page.get_by_text(HOSTILE)).to_be_visible()
    shoot(page, "run")
    page.get_by_role("link", name="test_guide").click()
    expect(page.get_by_role("heading", name="images/guide-title.png was not found")).to_be_visible()
    expect(page.locator(".layer .box.bad")).to_be_visible()
    page.wait_for_function("() => document.querySelector('video').currentTime > 1")
    shoot(page, "report")
    page.get_by_role("option", name="KEY_EPG").click()
    expect(page.locator(".keys")).to_have_text("KEY_EPG")
    page.wait_for_function("() => document.querySelector('video').currentTime < 1")

    visit(page, daemon, "images")
    expect(page.get_by_role("checkbox", checked=True)).to_have_count(2)
    shoot(page, "images")
    button(page, "Accept for firmware 2").click()
    expect(page.get_by_text("None. An image shows here")).to_be_visible()
    assert Path("images/home-title.png").read_bytes() == Path(HOME_TITLE).read_bytes()
    cli("run", "--tag", "firmware=2")
    cli("run", "test_titles.py::test_guide", expect=1)
    page.reload()
    button(page, "Accept for all devices").click()
    expect(page.locator("#toast")).to_contain_text("Wrote 1 image")
    cli("run", "test_titles.py::test_guide")


def test_a_killed_tests_trace_and_video_open(page):
    write(
        "killed.py",
        "import time, tenfoot\ntenfoot.press('KEY_EPG'); time.sleep(3); print(flush=True); time.sleep(60)",
    )
    with running([TENFOOT, "run", "-d", "demo", "killed.py"], stdout=subprocess.PIPE) as run:
        run.stdout.readline()
        run.kill()
    page.goto(Path(cli("report").strip()).as_uri())
    page.get_by_role("link", name="killed.py").click()
    expect(page.get_by_text("or was killed")).to_be_visible()
    expect(page.get_by_role("option", name="KEY_EPG")).to_be_visible()
    page.wait_for_function(
        "(video = document.querySelector('video')).duration < 9 && video.currentTime > 1.5"
    )
    shoot(page, "killed")
    page.get_by_label("Time").press("Home")
    page.wait_for_function("video.currentTime < 0.1 && !video.seeking")


def test_results_by_build_by_cause_and_over_time(page, serve):
    write(
        "test_it.py",
        f"""
        import os, tenfoot

        def test_steady(): pass
        def test_flaky(): assert not os.environ["FAIL"], {HOSTILE!r} + " after %s s" % os.environ["FAIL"]
        """,
    )
    daemon = serve()
    for build, fail in [("=1", ""), ("2", "1.5"), ("2", ""), ("3", "20")]:
        cli(
            "run",
            "--tag",
            f"build={build}",
            "--tag",
            f"lab=room{build}",
            expect=bool(fail),
            env={**os.environ, "FAIL": fail},
        )
    visit(page, daemon, "results")
    expect(page.locator("tr")).to_have_count(9)
    shoot(page, "results")
    page.get_by_label("Tag").select_option("lab=room2")
    expect(page.locator("tr")).to_have_count(5)
    page.get_by_label("Tag").select_option("")
    expect(page.locator("tr")).to_have_count(9)
    button(page, "Tests over builds").click()
    expect(page.locator("tr").nth(1)).to_contain_text("test_flaky1 of 3 builds")
    shoot(page, "history")
    button(page, "Failures by cause").click()
    expect(page.locator("tr").last).to_have_text(
        f"AssertionError: {HOSTILE.replace('1', 'N')} after N s21Latest"
    )
    page.get_by_role("link", name="Latest").click()
    expect(page.get_by_role("heading", name="test_flaky")).to_be_visible()
    page.wait_for_function("() => document.images[0].naturalWidth === 1280")


def test_a_models_graph_path_and_changes(page, serve):
    menus = interfaces.random_menus(chance := random.Random(1), 9)
    interfaces.write_model(Path("model"), menus)
    interfaces.write_model(Path("models/next"), interfaces.edit_at_random(chance, menus, 3)[0])
    visit(page, serve(), "models")
    page.locator(".node").last.press("Enter")
    expect(page.locator("pre")).to_contain_text("def test_the_way_to")
    shoot(page, "graph")
    page.get_by_label("Compare with").select_option("models/next")
    expect(page.get_by_text("4 changes")).to_be_visible()
    shoot(page, "changes")
    page.get_by_role("checkbox").first.check()
    button(page, "Accept the ticked").click()
    expect(page.get_by_text("3 changes")).to_be_visible()
    button(page, "Accept all").click()
    expect(page.get_by_text("Nothing has changed")).to_be_visible()
    cli("model", "diff", "model", "models/next")


def test_a_daemon_with_a_token(page, serve):
    daemon = serve(env={**os.environ, "TENFOOT_TOKEN": "opensesame"})
    daemon.get("/results", expect=401)
    visit(page, daemon)
    for token, shown in [("guess", "not this daemon's token"), ("opensesame", "Free")]:
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")
        expect(page.get_by_text(shown)).to_be_visible()
    assert "opensesame" not in json.dumps(page.context.cookies())


def test_no_request_leaves_the_pack_or_the_results(serve, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    shutil.copy(HOME_TITLE, outside / "a.png")
    os.symlink(outside, "link")
    os.symlink(outside / "new.png", "dangling.png")
    write(".hidden/a.png", "x")
    write(
        "=cmd.py",
        f"import os; os.symlink('{outside}/a.png', 'results/cmd/b.png'); open('results/cmd/a.html', 'w')",
    )
    cli("run", "-d", "demo", "--results", "results", "=cmd.py")
    daemon = serve()
    for path in [
        f"{outside}/a.png",
        f"../{outside.name}/a.png",
        "link/a.png",
        "link/new.png",
        "dangling.png",
        ".hidden/a.png",
    ]:
        daemon.get(f"/pack/picture?path={path}", expect=403)
        daemon.call("PUT", "/pack/picture", {"path": path, "image": "", "replace": True}, expect=403)
        daemon.post("/pack/pages", {"screenshot": path}, expect=403)
        daemon.get(f"/pack/model?path={path}", expect=403)
    daemon.get("/pack/picture?path=tenfoot.yaml", expect=404)
    daemon.call("PUT", "/pack/picture", {"path": "conftest.py", "image": ""}, expect=400)
    for name, status in [("b.png", 403), ("..%2Fresults.db", 403), ("a.html", 404), ("trace.jsonl", 200)]:
        daemon.get(f"/results/1/{name}", expect=status)
    assert b",'=cmd.py," in daemon.get("/results.csv")
    assert [path.name for path in outside.iterdir()] == ["a.png"]


def test_the_wall_and_the_results_show_a_whole_lab(page):
    write(
        "test_zap.py",
        f"""
        import tenfoot

        def test_zap():
            build = int(tenfoot.get_config("result.tags", "build"))
            for value in range(11):
                tenfoot.measure({HOSTILE!r}, build + value / 10)
        """,
    )
    with Lab() as lab:
        lab.join("north", {"lounge": ["roku"], "attic": []})
        lab.join("south", {"bench": []})
        process = lab.start(
            TENFOOT, "serve", "--listen", "127.0.0.1:0", "--lab", lab.rig_file, "--results", "results"
        )
        daemon = Daemon(process, process.stdout.readline().split()[-1])
        visit(page, daemon)
        expect(page.locator(".tile h2")).to_have_text(["attic", "lounge", "bench"])
        expect(page.locator(".tile canvas").first).to_have_attribute("width", "480")
        shoot(page, "lab")

        for build in [1, 2]:
            lab.submit("--devices", "south", "--tag", f"build={build}")
        eventually(lambda: daemon.get("/results")["counts"] == {"passed": 2})
        visit(page, daemon, "results")
        expect(page.get_by_role("row").nth(1)).to_contain_text("south/bench")
        button(page, "Measurements").click()
        expect(page.get_by_role("heading", name=HOSTILE)).to_be_visible()
        expect(page.get_by_role("img", name="2: least 2, median 2.5, 90th 2.9, 95th 2.95")).to_be_visible()
        shoot(page, "measurements")

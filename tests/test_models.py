"""Comparing, accepting and exporting models, on models that are written here rather than crawled."""

import ast
import copy
import json
import random
import shutil
from pathlib import Path
from xml.etree import ElementTree

import PIL.Image
import pytest
from altwalker.model import validate_models

from helpers import cli, run
from interfaces import changes, edit_at_random, random_menus, write_model

MENUS = {
    "Home": {"Films": "Films", "Options": "Options"},
    "Films": {"Newest": None, "Popular": None},
    "Options": {"Display": "Display", "Language": None, "Privacy": None},
    "Display": {"Brightness": None, "Contrast": None},
}


def edited(**screens):
    return {name: items for name, items in {**MENUS, **screens}.items() if items is not None}


def tamper(folder, edit):
    path = Path(folder, "model.json")
    model = json.loads(path.read_text())
    edit(model["screens"])
    path.write_text(json.dumps(model))


@pytest.fixture(autouse=True)
def _baseline():
    write_model("old", MENUS)


def test_a_model_does_not_differ_from_itself():
    assert cli("model", "diff", "old", "old/model.json") == "No changes. Screens compared: 4.\n"


@pytest.mark.parametrize("seed", range(25))
def test_random_changes_are_reported_and_can_be_accepted_one_by_one(seed):
    chance = random.Random(seed)
    menus = random_menus(chance, 14)
    write_model("old", menus)
    later, planted = edit_at_random(chance, copy.deepcopy(menus), 4)
    write_model("new", later)
    assert changes("old", "new") == planted

    shutil.copytree("old", "all")
    cli("model", "accept", "all", "new", "--all")
    assert changes("all", "new") == []
    while left := json.loads(cli("model", "diff", "old", "new", "--json", expect=int(bool(planted))))[
        "changes"
    ]:
        taken = json.loads(cli("model", "accept", "old", "new", chance.choice(left)["id"], "--json"))[
            "accepted"
        ]
        planted = changes("old", "new")
        assert len(planted) == len(left) - len(taken)


def test_a_screen_that_was_not_reached_is_not_removed():
    write_model("new", edited(Options={**MENUS["Options"], "Display": "untried"}, Display=None))
    assert 'did not reach these, so not compared: "Display"' in cli("model", "diff", "old", "new")
    assert 'old crawl did not reach these, so not compared: "Display"' in cli("model", "diff", "new", "old")

    before = Path("old/model.json").read_text()
    cli("model", "accept", "old", "new", "--all")
    assert json.loads(Path("old/model.json").read_text()) == json.loads(before)
    cli("model", "accept", "new", "old", "--all")
    assert "Screens compared: 4" in cli("model", "diff", "new", "old")


def test_slips_of_ocr_and_counts_are_no_changes():
    write_model("old", edited(Films={"Newest (3)": None, "Popular": None}))
    write_model("new", edited(Films={"Newest (12)": None, "PopuIar": None}))
    assert changes("old", "new") == []


def test_slower_transitions_and_other_looks():
    write_model("new", MENUS)
    tamper("new", lambda screens: screens["home"]["items"][0]["ok"]["opens"].update(secs=2.0))
    with PIL.Image.open("new/screens/display.look.png") as look:
        look.paste((200, 0, 0, 255), (10, 10, 20, 14))
        look.save("new/screens/display.look.png")
    assert changes("old", "new") == [("slower", "Home", "Films"), ("visual", "Display", None)]
    assert changes("new", "old") == [("visual", "Display", None)]
    cli("model", "accept", "old", "new", "--all")
    assert changes("old", "new") == []


def test_text_from_the_screen_stays_text():
    nasty = "<script>\"x\" & ''' \\ ${y}\n"
    write_model("new", edited(Options={**MENUS["Options"], nasty: nasty}, **{nasty: {"Fine": None}}))
    cli("model", "diff", "old", "new", "--html", "report.html", "--junit", "junit.xml", expect=1)

    page = Path("report.html").read_text()
    assert "<script>" not in page
    assert page.count("data:image/jpeg;base64,") == 3
    assert "DOWN, OK" in page
    failures = ElementTree.parse("junit.xml").findall(".//failure")
    assert ["<script>" in failure.text for failure in failures] == [True, True]

    for form in ["pytest", "pages"]:
        code = ast.parse(cli("model", "export", "new", "--format", form))
        assert nasty in [node.value for node in ast.walk(code) if isinstance(node, ast.Constant)]
    cli("model", "export", "new", "--format", "graphviz", "--out", "model.dot")
    assert run("dot", "-Tsvg", "model.dot").count('class="node"') == 5
    cli("model", "export", "new", "--format", "graphwalker", "--out", "walk.json")
    validate_models(["walk.json"])


def test_an_export_does_not_replace_a_file_unasked():
    export = ["model", "export", "old", "--format", "pytest", "--to", "display", "--out", "tests/test_way.py"]
    cli(*export)
    code = Path("tests/test_way.py").read_text()
    assert 'parent / "../old"' in code
    assert code.count("tenfoot.select(") == 2
    assert "--force" in cli(*export, expect=2)
    assert 'did you mean "Display"' in cli(*export[:6], "Displey", expect=2)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "version 2"),
        (lambda text: text.replace('"screen": "films"', '"screen": "gone"'), 'no screen "gone"'),
        (lambda text: text.replace('"films"', '"../films"'), "is no id"),
    ],
)
def test_a_damaged_or_newer_model_is_refused_and_kept(damage, cause):
    write_model("new", MENUS)
    path = Path("old/model.json")
    path.write_text(damaged := damage(path.read_text()))
    for command in [
        ["model", "diff", "old", "new"],
        ["model", "accept", "old", "new", "--all"],
        ["explore", "--device", "demo", "--out", "old", "--fresh"],
    ]:
        assert cause in cli(*command, expect=2)
    assert path.read_text() == damaged

"""Made-up interfaces, as models and as firmware for the demo box.

Each is a dict of screens by title. A screen is a dict of labels, each with the title that it opens, or None.
"""

import itertools
import json
import re
import subprocess
from pathlib import Path

import PIL.Image

from helpers import TENFOOT

FIRST = [
    "Amber",
    "Birch",
    "Coral",
    "Delta",
    "Ember",
    "Fjord",
    "Grove",
    "Harbour",
    "Island",
    "Juniper",
    "Kestrel",
    "Lagoon",
    "Meadow",
    "Nectar",
]
SECOND = ["Valley", "Window", "Bridge", "Canyon", "Garden", "Forest", "Signal", "Rocket", "Temple", "Market"]


def random_menus(chance, count):
    """A tree, in which each label opens the screen of its name or is a switch."""
    names = (" ".join(words) for words in chance.sample(list(itertools.product(FIRST, SECOND)), 140))
    if count > 30:
        names = ("".join(chance.choices("bcdfghkmprstvzaeou", k=12)).title() for _ in itertools.count())
    menus = {"Home": {"Settings help": None, "Network": None}}
    for name in itertools.islice(names, count - 1):
        parents = [items for items in list(menus.values())[-40:] if len(items) < 6]
        chance.choice(parents)[name] = name
        menus[name] = {next(names): None, next(names): None, next(names): None}
    return menus


def edit_at_random(chance, menus, count):
    """Makes one change on each of several screens. Returns the menus, and the changes as `changes` lists them."""
    planted, fresh = (
        [],
        iter(["Quartz Pillow", "Zebra Muffin", "Velvet Oyster", "Jigsaw Puffin", "Walnut Bazaar"]),
    )
    leaves = [name for name, items in menus.items() if not any(items.values())]
    for title in chance.sample(list(menus)[1:], count):
        items = list(menus[title].items())
        index = chance.choice([index for index, (_, opens) in enumerate(items) if not opens])
        label, kind = items[index][0], chance.choice(["add", "remove", "rename", "move", "screen"])
        if kind in ("add", "screen"):
            label = next(fresh)
            items.insert(index, (label, label if kind == "screen" else None))
            planted.append(("item_added", title, label))
            if kind == "screen":
                menus[label] = {f"{label} {part}": None for part in ["inside", "outside"]}
                planted.append(("screen_added", label, None))
        elif kind == "remove":
            planted.append(("item_removed", title, items.pop(index)[0]))
        elif kind == "rename" or (title in leaves and index == 1):
            items[index] = (next(fresh), None)
            planted.append(("item_renamed", title, items[index][0]))
        else:
            items = [*items[1:], items[0]]
            planted.append(("item_moved", title, items[-1][0]))
        menus[title] = dict(items)
    return menus, sorted(planted, key=str)


def changes(old, new):
    """The kind, the screen and the item of each."""
    done = subprocess.run([TENFOOT, "model", "diff", old, new, "--json"], capture_output=True, text=True)
    found = json.loads(done.stdout)["changes"]
    assert done.returncode == bool(found)

    def item(change):
        return (change["new"] or {}).get("item") or (change["old"] or {}).get("item")

    return sorted(((change["kind"], change["screen"], item(change)) for change in found), key=str)


def slug(title):
    return re.sub(r"[^a-z]+", "-", title.lower()).strip("-")


def write_model(folder, menus):
    def item(label, opens, below):
        leads = {"opens": {"screen": slug(opens), "secs": 0.3}} if opens in menus else opens or "nothing"
        return {
            "label": label,
            "kind": "button",
            **({"arrows": {"KEY_DOWN": below}} if below else {}),
            "ok": leads,
        }

    def screen(title, items):
        entries = itertools.zip_longest(items, items.values(), list(items)[1:])
        listed = [item(*entry) for entry in entries]
        return {"name": title, "kind": "screen", "title": title, "focus": next(iter(items)), "items": listed}

    screens = {slug(title): screen(title, items) for title, items in menus.items()}
    Path(folder, "screens").mkdir(parents=True, exist_ok=True)
    model = {"format": "tenfoot-model", "version": 1, "start": "home", "screens": screens}
    Path(folder, "model.json").write_text(json.dumps(model, indent=2))
    for name in screens:
        PIL.Image.new("RGB", (128, 72), "navy").save(f"{folder}/screens/{name}.jpg")
        PIL.Image.new("RGBA", (160, 90), "navy").save(f"{folder}/screens/{name}.look.png")


def write_firmware(path, menus, **more):
    """Returns the demo box that runs it. In place of a title, an item may have a dict of the firmware's keys."""

    def item(label, opens):
        does = opens if isinstance(opens, dict) else {"open": slug(opens)} if opens else {"toggle": False}
        return {"label": label, **does}

    screens = {
        slug(title): {
            "title": title,
            "rows": [{"style": "list", "items": [item(*entry) for entry in items.items()]}],
            **more.get(slug(title), {}),
        }
        for title, items in menus.items()
    }
    Path(path).write_text(json.dumps({"screens": screens, "dialogs": more.get("dialogs", {})}))
    return f"demo:overlay={path}"

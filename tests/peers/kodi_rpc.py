"""The truth about the Kodi that peers/kodi.py started, by JSON-RPC, and a remote that is checked against it."""

import codecs
import contextlib
import json
import random
import re
import socket
import socketserver
import threading

from peers.processes import eventually

KEYBOARD_WINDOW = 10103
HOME_BUTTONS = range(801, 805)
#: The ids of the categories on the left of a window of settings.
CATEGORIES = range(-100, -80)


def first_message(connection, wanted):
    """Kodi puts nothing between messages, and notifications may come before an answer."""
    received, decoder = "", codecs.getincrementaldecoder("utf-8")()
    while chunk := connection.recv(1 << 20):
        received += decoder.decode(chunk)
        with contextlib.suppress(json.JSONDecodeError):
            while True:
                message, end = json.JSONDecoder().raw_decode(received)
                if wanted in message:
                    return message
                received = received[end:].lstrip()
    raise ConnectionError("the connection closed with no message")


def call(method, **params):
    with socket.create_connection(("127.0.0.1", 9090), timeout=30) as kodi:
        kodi.sendall(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode())
        answer = first_message(kodi, "id")
    assert "result" in answer, answer
    return answer["result"]


def info(label):
    return call("XBMC.GetInfoLabels", labels=[label])[label]


def window():
    """The `id` and `label` of the top window or dialog."""
    return call("GUI.GetProperties", properties=["currentwindow"])["currentwindow"]


def focus():
    """The focused label, without the brackets of a folder or the mark of a switch, which are not drawn."""
    label = call("GUI.GetProperties", properties=["currentcontrol"])["currentcontrol"]["label"]
    return re.sub(r"^\[(.+)\]$", r"\1", re.sub(r" \([* ]\)$", "", label))


def control():
    """The id of the focused control."""
    return int(info("System.CurrentControlID") or 0)


def without_value(label):
    """Kodi tells a spinner as "Skip delay (750 ms)", a slider as "Volume 100 %" and a child as "- Port"."""
    return re.sub(r"^- (?=.)| \(.*\)$| \d+ %$", "", label)


def drawn_focus():
    """The focused label without its value, or None for Home's round buttons, whose names are not drawn."""
    return None if control() in HOME_BUTTONS else without_value(focus()) or None


def home_menu():
    count = int(info("Container(9000).NumItems"))
    return [info(f"Container(9000).ListItemAbsolute({index}).Label") for index in range(count)]


def settings():
    """The section, category and label of each setting that can take the focus at the Standard level."""
    for section in call("Settings.GetSections", level="standard", properties=["categories"])["sections"]:
        for category in section.get("categories", []):
            place = {"section": section["id"], "category": category["id"]}
            for setting in call("Settings.GetSettings", level="standard", filter=place)["settings"]:
                # The time zone is told as enabled, but the focus passes it by until a country is chosen.
                if setting["enabled"] and setting["id"] != "locale.timezone":
                    yield section["label"], category["label"], setting["label"]


def open_window(name, *parameters):
    """Goes there from Home, closing any dialogs."""

    def at_home():
        if window()["label"] == "Home":
            return True
        call("Input.ExecuteAction", action="previousmenu")
        return False

    eventually(at_home)
    if name != "home":
        call("GUI.ActivateWindow", window=name, **({"parameters": parameters} if parameters else {}))
        eventually(lambda: window()["label"] != "Home")


def open_keyboard():
    """An empty keyboard, with the focus on a key."""
    open_window("addonbrowser", "addons://search/")
    eventually(lambda: window()["id"] == KEYBOARD_WINDOW and focus())
    call("Input.SendText", text="", done=False)
    call("Input.Left")
    eventually(lambda: not keyboard_text())


def keyboard_text():
    return info("Control.GetLabel(312).index(1)")


class Proxy(socketserver.TCPServer):
    """Stands between the `kodi:` remote, at `uri`, and Kodi. It loses the share `drop` of the keys."""

    def __init__(self, drop, seed):
        super().__init__(("127.0.0.1", 0), None)
        self.uri = f"kodi:127.0.0.1:{self.server_address[1]}"
        self.drop, self.chance = drop, random.Random(seed)
        #: Kodi's name for each button that reached it.
        self.buttons = []
        #: What had the focus at each OK.
        self.selected = []
        #: Called with that label. If it returns false, the OK does not reach Kodi.
        self.allows_ok = lambda label: True

    def finish_request(self, connection, _):
        request = first_message(connection, "method")
        params = request.get("params", {})
        button = params.get("button")
        lost = bool(button) and self.chance.random() < self.drop
        if button == "select" and not lost:
            self.selected.append(focus())
            lost = not self.allows_ok(self.selected[-1])
        if button and not lost:
            self.buttons.append(button)
        result = "OK" if lost else call(request["method"], **params)
        connection.sendall(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}).encode())


@contextlib.contextmanager
def proxy(drop=0.0, seed=0):
    with Proxy(drop, seed) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()

"""pyatv's own fake Apple TV, which `scripts/install-simulators` installs."""

import runpy
import sys
from pathlib import Path
from typing import ClassVar

from pyatv.auth.server_auth import PIN_CODE
from pyatv.const import KeyboardFocusState
from pyatv.protocols.companion.api import HidCommand, MediaControlCommand

from .network_tv import NetworkTV

PYATV_SOURCE = Path(sys.prefix) / "simulators/pyatv"
# Its package is called `tests`, and would also load the fakes of four other protocols.
FAKE = runpy.run_path(str(PYATV_SOURCE / "tests/fake_device/companion.py"))


class Recorded(FAKE["FakeCompanionService"]):
    """pyatv's fake remembers only the last key and the last app."""

    def __init__(self, tv):
        super().__init__(tv.state)
        self.tv = tv
        # The fake would keep the text session of a connection that has died, and refuse another.
        self.state.rti_session_uuid = None

    def _m1_setup(self, pairing_data):
        self.tv.prompts += 1
        self.tv.pin = str(PIN_CODE)
        super()._m1_setup(pairing_data)

    def handle__hidc(self, message):
        action = {1: "down", 2: "up"}[message["_c"]["_hBtS"]]
        self.tv.events.append((action, HidCommand(message["_c"]["_hidC"]).name))
        if self.tv.answers_keys:
            super().handle__hidc(message)

    def handle__mcc(self, message):
        self.tv.events.append(("press", MediaControlCommand(message["_c"]["_mcc"]).name))
        super().handle__mcc(message)

    def handle__launchapp(self, message):
        super().handle__launchapp(message)
        self.tv.launched.append(self.state.active_app)

    def handle__tic(self, message):
        super().handle__tic(message)
        self.tv.text = self.state.rti_text


class AppleTV(NetworkTV):
    scheme = "appletv"
    has_pin = True
    answers_keys = True
    names: ClassVar = {"KEY_UP": "Up", "KEY_DOWN": "Down", "KEY_OK": "Select", "KEY_BACK": "Menu"}

    async def start(self, port):
        self.state = FAKE["FakeCompanionState"]()
        self.state.installed_apps = self.apps
        self.port = self.listen(lambda: Recorded(self), port)

    def close_keyboard(self):
        async def close():
            self.state.rti_focus_state = KeyboardFocusState.Unfocused

        self.call(close())


def appletv(**options):
    return AppleTV().running(**options)

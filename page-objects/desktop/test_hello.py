import shlex
from pathlib import Path

import tenfoot

# The system's Python is the one that has wxPython, from the package python3-wxgtk4.0.
COMMAND = shlex.join(["/usr/bin/python3", str(Path(__file__).with_name("hello.py"))])


def test_the_button_opens_a_greeting() -> None:
    with tenfoot.Device(f"desktop:{COMMAND}") as app:
        app.click("Say hello")
        tenfoot.expect(app).to_show("Hello, World!")
        app.click("OK")
        tenfoot.expect(app).not_to_show("Hello, World!")

"""The kernel's virtual capture card, as the guest sees it."""

import contextlib
from pathlib import Path

DRIVER = Path("/sys/bus/platform/drivers/vivid")


@contextlib.contextmanager
def unplugged():
    """The card's nodes vanish, as a USB card's do. It comes back with a signal, and its default settings."""
    (DRIVER / "unbind").write_text("vivid.0")
    try:
        yield
    finally:
        (DRIVER / "bind").write_text("vivid.0")

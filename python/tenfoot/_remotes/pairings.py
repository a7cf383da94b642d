"""The secrets that pairing gives, in a file for each device that only its owner can read."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from .driver import Address, Failure


class Pairing:
    def __init__(self, address: Address) -> None:
        config = Path(os.environ.get("XDG_CONFIG_HOME", ""))
        if not config.is_absolute():
            config = Path.home() / ".config"
        # An address has no slash in it.
        self.path = config / "tenfoot" / "pairings" / str(address)

    def read(self) -> str | None:
        try:
            return self.path.read_text(errors="replace")
        except FileNotFoundError:
            return None
        except OSError as error:
            raise Failure(f"cannot read {self.path}: {error.strerror}; check its owner") from error

    def save(self, secret: str) -> None:
        with self.draft(secret) as draft:
            draft.replace(self.path)

    @contextlib.contextmanager
    def draft(self, secret: str) -> Iterator[Path]:
        """A private file beside the real one, which lasts as long as the block."""
        folder = self.path.parent
        try:
            folder.mkdir(0o700, parents=True, exist_ok=True)
            folder.chmod(0o700)
            descriptor, name = tempfile.mkstemp(prefix=".", dir=folder)
        except OSError as error:
            raise Failure(f"cannot write in {folder}: {error.strerror}; check XDG_CONFIG_HOME") from error
        try:
            with open(descriptor, "w") as file:
                file.write(secret)
                file.flush()
                os.fsync(file)
            yield Path(name)
        finally:
            Path(name).unlink(missing_ok=True)

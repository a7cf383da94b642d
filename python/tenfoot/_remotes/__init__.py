"""Remotes and power switches that run on their vendors' Python libraries, each in a process of its own."""

import importlib
import logging

from .driver import Address, Driver, Failure

_CLASSES = {
    "androidtv": "AndroidTV",
    "appletv": "AppleTV",
    "kasa": "Kasa",
    "lg": "LG",
    "samsungtv": "SamsungTV",
}


def load(scheme: str, address: str) -> Driver:
    """The driver for a URI. It has not touched the network yet."""
    if scheme not in _CLASSES:
        raise Failure(f'no library drives "{scheme}"; use one of {", ".join(_CLASSES)}')
    # The libraries log tokens, PINs and typed text.
    logging.disable()
    try:
        module = importlib.import_module(f".{scheme}", __name__)
    except ImportError as error:
        raise Failure(f"{error}; install it with: pip install 'tenfoot[{scheme}]'") from error
    driver: Driver = getattr(module, _CLASSES[scheme])(Address.parse(scheme, address))
    return driver

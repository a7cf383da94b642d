"""A screen, as `describe` finds it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from ._geometry import Region, from_native


@dataclass(frozen=True)
class Item:
    """A label, a button, a tile or a run of text."""

    #: Empty for an icon or a picture.
    text: str
    #: Its box, or else its text's.
    region: Region
    #: What stands beside a label in its row, such as "On".
    value: str | None = None


@dataclass(frozen=True)
class Focus(Item):
    """The item that has the focus."""

    #: Whether its look has been learned, rather than guessed from this one frame.
    confirmed: bool = False


@dataclass(frozen=True)
class Group:
    """Items that belong together."""

    kind: Literal["menu", "row", "grid", "keyboard", "text"]
    #: A menu has one item in each.
    rows: tuple[tuple[Item, ...], ...]

    @property
    def items(self) -> list[Item]:
        return [item for row in self.rows for item in row]


@dataclass(frozen=True)
class Dialog:
    title: str | None
    region: Region


@dataclass(frozen=True)
class Screen:
    """What is on a screen. `str(screen)` says it in a few lines, for a person or a model."""

    #: A "picture" has no text, as with video.
    kind: Literal["interface", "picture", "black", "no_signal"]
    #: The dialog's, if there is one.
    title: str | None
    #: None when it is not clear.
    focus: Focus | None
    #: With a dialog, nothing behind it is described.
    dialog: Dialog | None
    groups: tuple[Group, ...] = field(repr=False)
    text: str = field(repr=False)

    @property
    def items(self) -> list[Item]:
        """Those of all groups."""
        return [item for group in self.groups for item in group.items]

    def __str__(self) -> str:
        return self.text


def screen_from_native(screen: Mapping[str, Any]) -> Screen:
    def placed(fields: Mapping[str, Any]) -> dict[str, Any]:
        return {**fields, "region": from_native(fields["region"])}

    def group(kind: Any, rows: list[list[Any]]) -> Group:
        return Group(kind, tuple(tuple(Item(**placed(item)) for item in row) for row in rows))

    return Screen(
        kind=screen["kind"],
        title=screen["title"],
        focus=screen["focus"] and Focus(**placed(screen["focus"])),
        dialog=screen["dialog"] and Dialog(**placed(screen["dialog"])),
        groups=tuple(group(**fields) for fields in screen["groups"]),
        text=screen["text"],
    )

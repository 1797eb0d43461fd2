"""How an agent's own settings switch off a part of its context. Nothing here changes a file."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple, Protocol, cast

from jouet import agents
from jouet.agents.wiring import Wiring
from jouet.base.documents import Json

SWITCHABLE = agents.having("switches")


class Switch(NamedTuple):
    """A setting that takes one part out of the context."""

    path: Path
    keys: tuple[str, ...]
    value: Any
    listed: bool = False
    """The setting is a list, and `value` joins it."""
    warning: str = ""


class Read(Protocol):
    def __call__(self, path: Path) -> Json:
        """A settings file's content. A missing one is empty."""


class Switches(Protocol):
    def switch(
        self, agent: Wiring, kind: str, name: str, project: Path | None, read: Read
    ) -> Switch | None:
        """None if the part is off or gone already, or if the agent can't do without it.

        `name` is spelled as in transcripts. Without a `project`, the switch holds everywhere.
        """


def switches(name: str) -> Switches:
    return cast(Switches, agents.part(name, "switches"))


def members(value: object) -> list[Any]:
    """A list's items or a table's keys. A setting of any other type has none."""
    return list(value) if isinstance(value, list | dict) else []


def configured(name: str, names: Iterable[object]) -> str | None:
    """The user's spelling of `name`, whose punctuation the agent has turned into underscores."""
    alike = [str(one) for one in names if _plain(str(one)) == _plain(name)]
    return name if name in alike else next(iter(alike), None)


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "_", name)

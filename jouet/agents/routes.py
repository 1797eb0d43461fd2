"""Describe where an agent sends its model calls, and how to send them through the proxy."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from jouet.agents.description import Env
from jouet.agents.settings import AgentSettings, Read
from jouet.base.errors import Precondition
from jouet.base.files import read_text
from jouet.base.places import Places

Api = Literal["anthropic", "openai"]
Values = dict[tuple[str, ...], str]
"""Settings of one file, by their keys."""

STARTUP_FILES = (
    *(".profile", ".bash_profile", ".bash_login", ".bashrc", ".bash_aliases"),
    *(".zshenv", ".zprofile", ".zshrc", ".zlogin", ".config/fish/config.fish"),
)
WEB_PROXIES = ("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY")
ADDRESS = r"""[= ]+["']?(https?://[^\s"';$]+)(?:[\s"';]|$)"""


class Evidence(NamedTuple):
    """A sign that the agent's calls go somewhere other than its vendor. It holds no secret."""

    name: str
    """A variable, or a setting."""
    place: str
    url: str = ""
    """Where the calls go, if that is what it says."""
    outranks_ours: bool = False
    """It wins over the user's settings, so the proxy can't be put in front of it."""

    def __str__(self) -> str:
        return f"{self.name} in {self.place}"


class Route(Protocol):
    """A module that knows how one agent finds its model server."""

    API: Api
    URL_KEYS: tuple[str, ...]
    """The setting that holds the server's address."""
    GATEWAY_NAMES: tuple[str, ...]
    """The variables and settings that belong to a gateway which the proxy can forward to."""
    LOSES: tuple[str, ...]
    """What the agent does without, behind any address but its vendor's."""
    RECORDS_THINKING: bool
    """Its transcripts show the thinking that later calls carry."""

    def file(self, agent: AgentSettings) -> Path: ...

    def companions(self, agent: AgentSettings, read: Read) -> Values:
        """Return the settings that keep features on which another address would switch off."""

    def evidence(
        self, agent: AgentSettings, project: Path | None, read: Read
    ) -> Iterator[Evidence]:
        """Look in every place from which the agent can take a route. The proxy's is listed too."""

    def keeps(self, tool: str, given: str) -> bool:
        """Tell whether a call is never cleared, because it can't simply be made again."""


def is_set(value: object) -> bool:
    return str(value or "").strip().lower() not in ("", "0", "false", "no", "off")


def in_variables(
    variables: object, names: Sequence[str], place: str, *, outranks_ours: bool = False
) -> Iterator[Evidence]:
    """Of `names`, only the first holds an address. The others may hold secrets."""
    for at, name in enumerate(names):
        if isinstance(variables, dict) and is_set(value := variables.get(name)):
            yield Evidence(name, place, "" if at else str(value), outranks_ours)


def in_startup_files(env: Env, names: Sequence[str]) -> Iterator[Evidence]:
    """Any line that names a variable counts, since an alias or a function may set it."""
    home = Places.of(env).home
    paths = [home / name for name in STARTUP_FILES]
    paths += sorted(home.glob(".config/fish/conf.d/*.fish"))
    if folder := env.get("ZDOTDIR"):
        paths += [Path(folder, name) for name in STARTUP_FILES if name.startswith(".z")]
    for path in dict.fromkeys(paths):
        with suppress(OSError, Precondition):
            text = read_text(path, errors="replace") if path.is_file() else ""
            for name in (name for name in names if name in text):
                for line in re.findall(rf"(?m)^(?![ \t]*#).*\b{name}\b(.*)", text):
                    url = name == names[0] and re.match(ADDRESS, line)
                    yield Evidence(name, str(path), url[1] if url else "")


def web_proxies(variables: object, place: str) -> Iterator[Evidence]:
    """The agent would ask a web proxy for our address, and we would go round that proxy."""
    for name in (*WEB_PROXIES, *map(str.lower, WEB_PROXIES)):
        if isinstance(variables, dict) and variables.get(name):
            yield Evidence(name, place)

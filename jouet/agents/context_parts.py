"""Describe what an agent puts into its prompts, in terms that fit every agent.

Each agent's `prompt_parts` tells what a record of its transcript adds to the prompt, and knows
where on the disk the agent finds instruction files and skills.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

from msgspec import Struct

from jouet.agents.description import Env
from jouet.agents.transcript import Compaction, Header, ToolCall
from jouet.base import documents
from jouet.base.errors import Precondition
from jouet.base.files import read_text
from jouet.base.places import Worktree
from jouet.base.text import BYTES_PER_TOKEN

CHARACTERS_PER_TOKEN = BYTES_PER_TOKEN
MAX_IMPORT_DEPTH = 4

Kind = Literal[
    "system",
    "instructions",
    "skill",
    "server",
    "plugin",
    "tool",
    "output",
    "user",
    "agent",
    "thinking",
    "inputs",
    "attachments",
]
Part = tuple[Kind, str]
"""An instruction file's name is its path. Where the transcript doesn't give the folder, it is the
bare name of a project's file, or `~/` and the name of the user's."""

SYSTEM: Part = ("system", "")

ENTRY = re.compile(r"^- (\S+?)(?:: |:?$)", re.M)
CODE = re.compile(r"^```.*?(?:^```|\Z)|`[^`\n]*+`", re.M | re.S)
IMPORT = re.compile(r"(?<!\S)@([\w./~-]++)")


class Loaded(Struct, gc=False):
    """Every later prompt carries this piece of a part, until it is loaded with another size."""

    line: int
    part: Part
    characters: int
    piece: str = ""
    about: str = ""


class Added(Struct, gc=False):
    """Conversation, which later prompts carry until a compaction."""

    line: int
    kind: Kind
    characters: int
    early: bool = False
    """The model wrote it, in a request that the transcript has yet to record."""


class Used(Struct, gc=False):
    """The call acts on this part. Without a call, the user has asked for it."""

    line: int
    part: Part
    call: str | None = None


class Complete(Struct, gc=False):
    """The transcript names every part of these kinds, so the disk has none to add."""

    kinds: tuple[Kind, ...]


Fact = Loaded | Added | Used | Complete | Compaction


class Skill(NamedTuple):
    name: str
    path: Path
    description: str


class Start(NamedTuple):
    """What decides which instruction files an agent loads as it starts."""

    env: Env
    project: Path | None
    settings: Callable[[Path], documents.Json]
    """It reads one of the agent's settings files."""
    version: str | None = None


class FactFinder(Protocol):
    def of(self, line: int, record: Any) -> Iterator[Fact]:
        """It is given each of a transcript's records in turn, as `Lines.watch` is."""


class Loader(Protocol):
    @property
    def Facts(self) -> Callable[[Header], FactFinder]: ...

    def owners(self, call: ToolCall) -> list[Part]:
        """The parts that a call acts on, unless a `Used` says."""

    def instruction_files(self, start: Start) -> Iterable[Path]: ...

    def skill_folders(self, env: Env, project: Path | None) -> Iterable[Path]: ...


def instruction_files(own: Loader | None, start: Start) -> list[Path]:
    """Those that the agent loads when it starts: the user's, then the project's."""
    return list(dict.fromkeys(filter(text_of, own.instruction_files(start)))) if own else []


def file_names(setting: object) -> list[str]:
    """Read a setting that holds one file name or a list of them."""
    given = setting if isinstance(setting, list) else [setting]
    return [name.strip() for name in given if isinstance(name, str) and name.strip()]


def skills(own: Loader | None, env: Env, project: Path | None) -> list[Skill]:
    """The user's and the project's that the model is offered. Of two namesakes, the later."""
    found = {}
    for folder in own.skill_folders(env, project) if own else ():
        for path in sorted(folder.glob("*/SKILL.md")):
            fields = front_matter(path)
            if "description" in fields and fields.get("disable-model-invocation") != "true":
                name = fields.get("name") or path.parent.name
                found[name] = Skill(name, path, fields["description"])
    return list(found.values())


def text_of(path: Path) -> str:
    """Empty for a file that is missing or can't be read."""
    with suppress(OSError, ValueError, Precondition):
        return read_text(path, errors="replace") if path.is_file() else ""
    return ""


def front_matter(path: Path) -> dict[str, str]:
    return documents.front_matter(text_of(path))


def down_to(project: Path | None) -> list[Path]:
    """The folders from the root of the worktree to `project`."""
    if project is None:
        return []
    worktree = Worktree.around(project)
    above = [at for at in project.parents if worktree and at.is_relative_to(worktree.root)]
    return [*reversed(above), project]


def with_imports(paths: Iterable[Path], home: Path, depth: int = MAX_IMPORT_DEPTH) -> list[Path]:
    """The files, and those that they bring in with `@path`."""
    found = dict.fromkeys(paths)
    latest = list(found)
    for _ in range(depth):
        named = (
            (home / name[2:] if name.startswith("~/") else path.parent / name).resolve()
            for path in latest
            for name in IMPORT.findall(CODE.sub("", text_of(path)))
        )
        latest = [path for path in dict.fromkeys(named) if path not in found]
        found |= dict.fromkeys(latest)
    return list(found)


def entries(listing: str) -> Iterator[tuple[str, int, str]]:
    """The name, size and description of each `- name: description`, which may span lines."""
    starts = list(ENTRY.finditer(listing))
    ends = [*(each.start() for each in starts[1:]), len(listing)]
    for start, end in zip(starts, ends, strict=False):
        yield start[1], end - start.start(), listing[start.end() : end]

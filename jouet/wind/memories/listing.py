"""List the memories on this machine, and split each into sentences.

Redact their text before showing it.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from jouet import agents, ledger
from jouet.base import files
from jouet.base.caller import Caller
from jouet.base.documents import HEADING, front_matter, markdown_blocks
from jouet.base.errors import Precondition
from jouet.base.places import Worktree
from jouet.base.text import unicode

SPAN = re.compile(r"`([^`]+)`")
# Code spans are matched so that a full stop inside one ends nothing.
END = re.compile(r"`[^`]*`|(?P<stop>(?<!\be\.g)(?<!\bi\.e)[.!?][)\"]?\s)")
LINK = re.compile(r"\[[^][]{0,200}\]\((https?://[^\s()]{1,300})\)")
WHEN_TO_DROP = re.compile(r"(?i)when to (?:drop|remove|delete)")


def sentences(text: str) -> Iterator[str]:
    """What stands under a heading such as "When to drop this" begins with those words."""
    label = ""
    for block in markdown_blocks(text):
        if re.match(HEADING, block):
            label = "When to drop this: " if WHEN_TO_DROP.search(block) else ""
        block = " ".join(LINK.sub(r"\1", block).replace("**", "").replace("\u2019", "'").split())
        start = 0
        for end in END.finditer(block):
            if end["stop"]:
                yield label + block[start : end.start()]
                start = end.end()
        yield label + block[start:]


MAX_CHARACTERS = 256 << 10


class Memory(NamedTuple):
    path: Path
    name: str
    description: str
    text: str
    """The whole file, with its front matter."""
    project: Path | None
    """None if it holds everywhere. If its project can't be found, the agent's folder for that."""


class Listing(NamedTuple):
    memories: list[Memory]
    skipped: list[str]
    """Why each file that was left out could not be read."""


def everything(caller: Caller) -> Listing:
    return _read(caller, None, lambda _: True)


def for_projects(
    caller: Caller, projects: Iterable[Path | str], harnesses: Collection[str] | None = None
) -> list[Memory]:
    """What those agents remember in those directories or their worktrees, and everywhere."""
    wanted = {project_at(Path(project)) for project in projects}
    return _read(caller, harnesses, lambda project: project in {None, *wanted}).memories


def project_at(directory: Path) -> Path:
    """One name for a checkout, the directories in it and its worktrees."""
    worktree = Worktree.around(directory := directory.resolve())
    return Path(ledger.repository_of(worktree)) if worktree else directory


def _read(
    caller: Caller, harnesses: Collection[str] | None, wanted: Callable[[Path | None], bool]
) -> Listing:
    listing = Listing([], [])
    for agent in agents.every():
        if harnesses is not None and agent.name not in harnesses:
            continue
        settings = agent.settings(caller.env)
        place = cache(settings.memory_project)
        for path, folder in sorted(settings.memory_files()):
            found = folder and place(folder)
            project = project_at(found) if found else folder
            if not (wanted(project) and os.path.isfile(path)):
                continue
            try:
                listing.memories.append(_memory(path, project))
            except Precondition as error:
                listing.skipped.append(error.message)
            except OSError as error:
                listing.skipped.append(f"can't read {path}: {error.strerror}")
    return listing


def _memory(path: Path, project: Path | None) -> Memory:
    text = files.read_text(path, MAX_CHARACTERS, errors="replace")
    fields = front_matter(text)
    name = fields.get("name", "")
    if not name or name[0] in "[{":  # In YAML that starts a list or a table.
        name = unicode(path.stem if project else path.name)
    return Memory(path, name, fields.get("description", ""), text, project)

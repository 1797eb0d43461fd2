"""Find the skill files in a worktree, and the code that each names."""

from __future__ import annotations

import re
from contextlib import suppress
from hashlib import sha256
from pathlib import PurePosixPath
from typing import NamedTuple

from jouet import agents
from jouet.base.documents import front_matter
from jouet.base.errors import Precondition
from jouet.notes import dependencies
from jouet.notes.code import Code
from jouet.notes.draft import Pointer
from jouet.notes.project_files import Project, Unfit
from jouet.notes.record import Note

FILE = "SKILL.md"
AGENT_FOLDERS = (*(agent.folder_name for agent in agents.every()), ".agents", ".github")
FOLDERS = (*(f"{folder}/skills" for folder in AGENT_FOLDERS), "skills")
LAYOUTS = (f"*/{FILE}", f"*/*/{FILE}")
OUR_OWN = "jouet-handoff"
MAX_CHARACTERS = 24_000
"""Of a skill, in a prompt."""
MAX_SEARCHED_CHARACTERS = 100_000
MAX_NAMED = 30

NAME = re.compile(r"[\w.:-]{1,64}")


class Skill(NamedTuple):
    path: str
    text: str

    @property
    def id(self) -> str:
        """Of its card. Every clone derives the same one."""
        return sha256(f"skill\0{self.path}".encode()).hexdigest()[:10]

    @property
    def name(self) -> str:
        declared = front_matter(self.text).get("name", "")
        return declared if NAME.fullmatch(declared) else PurePosixPath(self.path).parent.name


def find(project: Project) -> list[Skill]:
    """In the order of `FOLDERS`. A link counts as the file that it leads to."""
    root, paths = project.checkout.root, []
    for folder in FOLDERS:
        for file in sorted(file for layout in LAYOUTS for file in (root / folder).glob(layout)):
            with suppress(Unfit):
                paths.append(project.file(str(file.relative_to(root))))
    skills = (read(project.code, path) for path in dict.fromkeys(paths) if path.isprintable())
    return [skill for skill in skills if skill and skill.name != OUR_OWN]


def read(code: Code, path: str) -> Skill | None:
    """None if the file is missing or blank."""
    text = code.text(path)
    return Skill(path, text) if text and text.strip() else None


def path_of(card: Note) -> str:
    """The file that a card was made from. One that was typed by hand has only its deps."""
    made_from = card.source.ref if card.source.type == "doc" else None
    return made_from or next((dep.path for dep in card.deps), "")


def named(project: Project, skill: Skill) -> list[Pointer]:
    """The skill's own file, then the files and definitions that it names and that exist."""
    text = skill.text[:MAX_SEARCHED_CHARACTERS]
    paths = (_file(project, skill, word) for word in dependencies.files(text))
    files = [Pointer(path) for path in dict.fromkeys([skill.path, *paths]) if path]
    try:
        return [Pointer(dep.path, dep.symbol) for dep in dependencies.anchor(project, files, text)]
    except Precondition:  # It names more definitions than a note can rest on.
        return files


def _file(project: Project, skill: Skill, word: str) -> str | None:
    """A skill spells the files that come with it from its own folder."""
    beside = PurePosixPath(skill.path).parent / word.lstrip("/")
    for spelling in (str(beside), word):
        with suppress(Unfit):
            if project.code.outline(path := project.file(spelling)):
                return path
    return None

"""Count which skills past sessions used, by the kinds of file that they changed."""

from __future__ import annotations

import json
import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path, PurePosixPath

from jouet.base import files
from jouet.base.caller import Caller
from jouet.base.places import Worktree
from jouet.notes import skills_by_file
from jouet.notes.learning.skills import find_skills
from jouet.notes.project_files import Project
from jouet.sessions import catalog, reading, store
from jouet.sessions.reading import Use
from jouet.store.checkout import Checkout

WINDOW_SECONDS = 60 * 86_400
FEWEST_SESSIONS = 2
LEAST_SHARE = 0.35
UNSEEN_SESSIONS = 2
"""They count as having used no skill, so that a little evidence has to be unanimous."""

Named = tuple[str, str]
"""A skill's name and the path of its file."""


def recount(caller: Caller) -> None:
    checkout = Checkout.of(caller)
    skills = [(skill.name, skill.path) for skill in find_skills.find(Project.of(checkout))]
    since = caller.clock() - WINDOW_SECONDS
    found = catalog.find(caller, since=since, project=checkout.root) if skills else []
    sessions: Counter[str] = Counter()
    uses: Counter[tuple[str, Named]] = Counter()
    read, paths = partial(_areas_and_skills, skills), [each.path for each in found]
    for _, (areas, used) in store.read_each(read, paths, store.no_progress, lambda _: None):
        sessions.update(areas)
        uses.update((area, skill) for area in areas for skill in used)
    by_area = defaultdict(list)
    for (area, skill), times in sorted(uses.items()):
        if times >= max(FEWEST_SESSIONS, LEAST_SHARE * (sessions[area] + UNSEEN_SESSIONS)):
            by_area[area].append((*skill, times, sessions[area]))
    files.replace(skills_by_file.counts_file(caller), json.dumps(by_area).encode())


def _areas_and_skills(skills: Sequence[Named], transcript: Path) -> tuple[set[str], set[Named]]:
    session = reading.read(transcript)
    edited = {
        os.path.realpath(os.path.join(use.cwd, path))
        for use in session.uses
        if use.call.tool == "edit"
        for path in use.call.paths
        if "\0" not in path
    }
    started_in = Path(os.path.realpath(session.header.cwd or "/"))
    worktree = Worktree.around(started_in)
    root = worktree.root if worktree and started_in.is_dir() else started_in
    inside = [str(Path(path).relative_to(root)) for path in edited if root in Path(path).parents]
    areas = {area for path in inside for area in skills_by_file.areas(path)}
    # A session that rewrites a skill reads it for another reason.
    followed = (skill for skill in skills if skill[1] not in inside)
    return areas, {skill for skill in followed if any(_opens(use, skill) for use in session.uses)}


def _opens(use: Use, skill: Named) -> bool:
    """An agent invokes a skill by its name, or reads its file."""
    name, path = skill
    if use.call.tool == "other":
        return use.call.purpose is None and use.call.subject == name
    ending = "/".join(PurePosixPath(path).parts[-2:])
    return any(ending in text for text in (use.command, *use.call.paths))

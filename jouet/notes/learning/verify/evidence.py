"""Show how the code under a note has changed since the note was verified."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator
from hashlib import sha256
from typing import NamedTuple

from jouet.base import text
from jouet.base.redact import redact
from jouet.llm import prompts
from jouet.notes import project_files
from jouet.notes.code import Code, How, difference, is_plain, text_in, version
from jouet.notes.freshness import judge
from jouet.notes.listing import Shown
from jouet.notes.project_files import Project
from jouet.notes.record import Dep, Note, Place
from jouet.notes.symbols import Outline
from jouet.store.checkout import Checkout

MAX_COMMITS_SEARCHED = 10
MAX_DIFFED_CHARACTERS = 200_000


class Version(NamedTuple):
    text: str
    """Of the dep."""
    outline: Outline
    """Of its whole file."""

    def diff(self, now: str) -> str | None:
        """Redacted. None if either text is too large."""
        if max(len(self.text), len(now)) > MAX_DIFFED_CHARACTERS:
            return None
        # A hunk may begin inside a secret of many lines, where it could no longer be recognised.
        before, after = (redact(text).splitlines() for text in (self.text, now))
        return "\n".join(list(difflib.unified_diff(before, after, lineterm=""))[2:])


def verified(checkout: Checkout, code: Code, dep: Dep, commit: str | None) -> Version | None:
    """Only a version with one of the dep's hashes will do: a diff from any other would mislead."""
    if not is_plain(dep.path):
        return None
    for candidate in _commits(checkout, dep.path, commit):
        if (data := project_files.file_at(checkout.repository, candidate, dep.path)) is not None:
            outline = code.outline_of(dep.path, data)
            if version(outline, dep.symbol) in dep.hashes:
                return Version(text_in(data, outline.definitions.get(dep.symbol or "")), outline)
    return None


def _commits(checkout: Checkout, path: str, verified_commit: str | None) -> Iterator[str]:
    """Code that was uncommitted then, or has been rebased since, is often in a later commit."""
    if verified_commit and project_files.is_id(verified_commit):
        yield verified_commit
    latest = ("rev-list", f"--max-count={MAX_COMMITS_SEARCHED}", "HEAD", "--", f":(literal){path}")
    yield from checkout.repository.attempt(*latest).stdout.decode().split()


def diffs(checkout: Checkout, shown: Shown) -> dict[str, str]:
    """By pointer, for each change whose verified version git still has."""
    tree, note, found = Code(checkout.caller), shown.note, {}
    deps = {(shown.verdict.path_of(dep), dep.symbol): dep for dep in note.deps}
    for change in shown.verdict.changed:
        dep = deps[change.path, change.symbol]
        old = verified(checkout, tree, dep, note.verified_commit)
        now = tree.text(change.path, change.symbol) or ""
        if old and (diff := old.diff(now)) is not None:
            found[change.pointer] = diff
    return found


MAX_CHARACTERS = 28_000
"""Of all the code and diffs together. Headings come on top."""
MAX_HEADING = 400
MAX_NEW_DEFINITIONS = 8
MAX_NAMESAKES = 3
MAX_FILES_SEARCHED = 40

GONE = ("symbol_not_found", "file_removed")
STATES: dict[How | None, str] = {
    None: "is unchanged",
    "changed": "has CHANGED",
    "symbol_not_found": "is GONE: the file no longer defines it",
    "file_removed": "is GONE: there is no such file",
    "unparsed": "has CHANGED, and has an error or unfamiliar syntax in or beside it",
    "unreadable": "can't be read",
}
NO_DIFF = (
    "There is no diff: the version that was verified is not in git, as after a rebase or when it"
    " was never committed."
)


class Part(NamedTuple):
    heading: str
    tag: str = ""
    body: str = ""


class Found(NamedTuple):
    dep: Dep
    path: str
    """Where it is now, or was last."""
    how: How | None


def of(checkout: Checkout, code: Code, note: Note) -> str:
    """Redacted, bounded and fenced, with what changed first."""
    project = Project(checkout, code)
    deps = sorted(_found(code, note), key=lambda found: found.how is None)
    parts = [part for found in deps for part in _parts(project, note, found)]
    # Two deps that are gone from one file have the same new definitions.
    parts = [part for at, part in enumerate(parts) if not part.tag or part not in parts[:at]]
    most = _fair_share([len(part.body) for part in parts])
    return "\n\n".join(
        prompts.bounded(part.heading, MAX_HEADING)
        + (f"\n{prompts.quoted(part.tag, part.body, most)}" if part.tag else "")
        for part in parts
    )


def fingerprint(code: Code, note: Note) -> str:
    """It changes when the note's words do, or the code that `of` shows of it."""
    state: list[object] = [note.kind, note.title, note.body]
    for dep, path, _ in _found(code, note):
        # With a definition gone, the rest of its file is what the model went by.
        state += [path, dep.symbol, code.hash(path, dep.symbol) or code.hash(path)]
    return sha256(ascii(state).encode()).hexdigest()


def estimated_characters(code: Code, note: Note) -> int:
    """About the length of `of`, without asking git. What changed is shown twice."""
    sizes = (
        len(code.text(path, dep.symbol) or "") * (2 if how else 1)
        for dep, path, how in _found(code, note)
    )
    return min(sum(sizes), MAX_CHARACTERS)


def _found(code: Code, note: Note) -> list[Found]:
    verdict = judge(code, note)
    paths = ((dep, verdict.path_of(dep)) for dep in note.deps)
    return [Found(dep, path, difference(code, dep, path)) for dep, path in paths]


def _parts(project: Project, note: Note, found: Found) -> Iterator[Part]:
    (dep, path, how), code = found, project.code
    name = _pointer(path, dep.symbol)
    moved = f", moved from {text.code(dep.path)}," if path != dep.path else ""
    heading = f"### {name}{moved} {STATES[how]}"
    if how is None or how == "unreadable":
        now = code.text(path, dep.symbol)
        yield Part(heading, "code", now) if now else Part(heading)
        return
    yield Part(heading)
    old = verified(project.checkout, code, dep, note.verified_commit)
    gone = how in GONE
    now = "" if gone else code.text(path, dep.symbol) or ""
    if old is None:
        yield Part(NO_DIFF)
    elif (diff := old.diff(now)) is None:
        yield Part("There is no diff: it is too large.")
    else:
        yield Part(f"The diff of {name} since it was verified:", "diff", diff)
    if not gone:
        yield Part(f"{name} now:", "code", now)
    if dep.symbol:
        yield from _new_definitions(code, path, dep.symbol, old, None if gone else now)
        yield from _namesakes(project, path, dep.symbol) if gone else ()


def _new_definitions(
    code: Code, path: str, symbol: str, old: Version | None, now: str | None
) -> Iterator[Part]:
    """What a definition that is gone may have become, or what a changed one has begun to use."""
    if (outline := code.outline(path)) is None or (now is not None and old is None):
        return
    names = [name for name in outline.definitions if not old or name not in old.outline.definitions]
    if now is not None:
        words = set(re.findall(r"[\w$]+", now))
        names = [name for name in names if name.rpartition(".")[2] in words]
        names = [name for name in names if not name.startswith(f"{symbol}.")]
    likeliest = difflib.get_close_matches(symbol, names, n=MAX_NEW_DEFINITIONS, cutoff=0)
    what = "new in the file" if old else "in the file, and may be new"
    for name in likeliest:
        yield Part(f"{_pointer(path, name)} is {what}:", "code", code.text(path, name) or "")
    if others := [name for name in names if name not in likeliest]:
        yield Part(f"The names of more definitions in {text.code(path)}:", "code", " ".join(others))


def _namesakes(project: Project, path: str, symbol: str) -> Iterator[Part]:
    """A definition that changed as it moved to another file is not followed as a move."""
    others = sorted(project.mentioning(symbol.split(".")) - {path})[:MAX_FILES_SEARCHED]
    defining = [other for other in others if project.code.definition(other, symbol)]
    for other in defining[:MAX_NAMESAKES]:
        heading = f"{_pointer(other, symbol)} has the same name, and may or may not be the same:"
        yield Part(heading, "code", project.code.text(other, symbol) or "")


def _pointer(path: str, symbol: str | None) -> str:
    return text.code(Place(path, symbol).pointer)


def _fair_share(sizes: list[int]) -> int:
    """The most characters of one part, such that only the longest parts are cut."""
    left = MAX_CHARACTERS
    for done, size in enumerate(sorted(sizes)):
        if size > (share := left // (len(sizes) - done)):
            return share
        left -= size
    return MAX_CHARACTERS

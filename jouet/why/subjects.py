"""Read the lines that a question is about, and when git says that each was committed."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gitstate import Repository
from gitstate.objects import Objects
from jouet.base.errors import NotFound, Precondition, Usage
from jouet.base.text import count, printable, shorten, some, unicode
from jouet.recall import written_lines
from jouet.recall.hits import from_top
from jouet.recall.written_lines import MAX_FILE_BYTES
from jouet.store.checkout import Checkout

MAX_FILES = 300  # Of one commit.
WITH_A_PART = re.compile(r"(?s)(.+?)::?([\w$.#-]+(?:::[\w$]+)*)")
LINE_NUMBERS = re.compile(r"([0-9]{1,9})(?:-([0-9]{1,9}))?")
BLAMED = re.compile(r"([0-9a-f]{40,64}) \d+ (\d+)(?: \d+)?")
FILE_MODES = ("100644", "100755")


class Origin(NamedTuple):
    """The commit that brought a line, and the path that it had there."""

    commit: str
    committed: float
    """The committer's time, which an amend, a rebase and a squash only make later."""
    path: str


class Lines(NamedTuple):
    path: str
    text: list[str]
    asked: list[int]
    """The places in `text` that the question is about."""
    origins: dict[int, Origin]
    """By place. A line that is not committed has none."""


class Span(NamedTuple):
    """The lines of a file from `first` to `last`, counted from 1."""

    first: int
    last: int

    def __str__(self) -> str:
        return str(self.first) if self.first == self.last else f"{self.first}-{self.last}"


class Subject(NamedTuple):
    files: list[Lines]
    span: Span | None = None
    commit: str | None = None
    left_out: int = 0
    """How many of a commit's files were not read."""


def read(checkout: Checkout, typed: str) -> Subject:
    """A file comes before a commit of the same name."""
    if not typed.strip() or "\0" in typed:
        raise Usage("why needs a FILE, a FILE:LINE or a COMMIT")
    cwd, parted = checkout.caller.cwd, WITH_A_PART.fullmatch(typed)
    if os.path.exists(cwd / typed):
        return _of_file(checkout, typed, None)
    if parted and os.path.exists(cwd / parted[1]):
        return _of_file(checkout, parted[1], parted[2])
    commit = checkout.repository.resolve(f"{typed}^{{commit}}")
    if commit and commit.isalnum():  # git answers `^HEAD` too.
        return _of_commit(checkout.repository, commit)
    shown = printable(shorten(typed, 200))
    hint = "`jouet recall --file PATH` finds the turns that touched a file that is gone"
    if len(typed.split()) > 1:
        hint = f"`jouet recall {shlex.quote(shown)}` searches past sessions for words"
    raise NotFound(f"`{shown}` is neither a file here nor a commit", hint=hint)


def _of_file(checkout: Checkout, typed: str, part: str | None) -> Subject:
    file = (checkout.caller.cwd / typed).resolve()
    path, shown = from_top(checkout.caller, str(file)), printable(typed)
    if os.path.isabs(path):
        raise Precondition(f"{shown} is outside this worktree")
    if not file.is_file():
        raise Usage(f"{shown} is not a file", hint="`jouet recall --file PATH` takes a folder")
    with file.open("rb") as opened:
        content = opened.read(MAX_FILE_BYTES + 1)
    text = written_lines.lines_of(content)
    if content and not text:
        raise Precondition(f"{shown} is binary, or larger than {MAX_FILE_BYTES >> 20} MiB")
    span = _span(checkout, path, part) if part else None
    if span and not 1 <= span.first <= span.last <= len(text):
        raise Usage(f"{shown} has {count(len(text), 'line')}, counted from 1")
    places = range(span.first - 1, span.last) if span else range(len(text))
    asked = [place for place in places if text[place].strip()]
    origins = dict(_blame(checkout.repository, file, span))
    return Subject([Lines(path, text, asked, origins)], span)


def _span(checkout: Checkout, path: str, part: str) -> Span:
    """`part` is a line's number, two of them, or the name of a definition."""
    if numbers := LINE_NUMBERS.fullmatch(part):
        return Span(*sorted((int(numbers[1]), int(numbers[2] or numbers[1]))))
    from jouet.notes.dependencies import no_such_symbol
    from jouet.notes.project_files import Project

    project = Project.of(checkout)
    outline = project.code.outline(path)
    found = outline.find(part) if outline else []
    if not found:
        raise NotFound(printable(no_such_symbol(project, path, part)))
    if len(found) > 1:
        names = some([one.name for one in found])
        raise Usage(printable(f"{part} is ambiguous in {path}: it may be {names}"))
    lines = [line for span in found[0].spans for line in span]
    return Span(min(lines), max(lines))


def _blame(repository: Repository, file: Path, span: Span | None) -> Iterator[tuple[int, Origin]]:
    """Following lines from one file to another is slow, so that is not done for a whole file."""
    narrowly = ("-M", "-C", f"-L{span.first},{span.last}") if span else ()
    options = ("--line-porcelain", "-w", "--no-textconv", *narrowly)
    done = repository.attempt("-c", "core.quotePath=false", "blame", *options, "--", str(file))
    commit, place, fields = "", 0, dict[str, str]()
    for row in done.stdout.decode(errors="replace").split("\n"):
        if row.startswith("\t"):
            if commit.strip("0"):
                yield place, Origin(commit, float(fields["committer-time"]), fields["filename"])
        elif header := BLAMED.fullmatch(row):
            commit, place = header[1], int(header[2]) - 1
        else:
            name, _, fields[name] = row.partition(" ")


def _of_commit(repository: Repository, commit: str) -> Subject:
    """A merge is compared with its first parent."""
    committed, *parents = repository.git("log", "-1", "--format=%ct %P", commit).decode().split()
    sides = (parents[0], commit) if parents else ("--root", commit)
    listed = repository.git("diff-tree", "-r", "-z", "-M", "--no-commit-id", "--raw", *sides)
    changes = list(_changes(iter(os.fsdecode(listed).split("\0")[:-1])))
    blobs = _contents(repository, [id for _, *ids in changes[:MAX_FILES] for id in ids if id])
    files = []
    for path, old, new in changes[:MAX_FILES]:
        before, after = (written_lines.lines_of(blobs.get(id)) for id in (old, new))
        asked, origin = (
            list(written_lines.added(before, after)),
            Origin(commit, int(committed), path),
        )
        files.append(Lines(path, after, asked, dict.fromkeys(asked, origin)))
    return Subject(files, commit=commit, left_out=len(changes[MAX_FILES:]))


def _changes(fields: Iterator[str]) -> Iterator[tuple[str, str, str]]:
    """Yield the path of each file that is left, with its old blob, if any, and its new one."""
    for field in fields:
        old_mode, new_mode, old, new, status = field.removeprefix(":").split()
        paths = [next(fields) for _ in range(2 if status[0] in "RC" else 1)]
        if new_mode in FILE_MODES:
            yield unicode(paths[-1]), old if old_mode in FILE_MODES else "", new


def _contents(repository: Repository, ids: list[str]) -> dict[str, bytes]:
    with Objects(repository) as objects:
        sizes = objects.sizes(ids)
        return {id: objects.blob(id) for id, size in sizes.items() if 0 < size <= MAX_FILE_BYTES}

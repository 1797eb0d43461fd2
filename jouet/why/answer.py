"""Say which turns wrote a line, a file or a commit, how sure that is, and what they said of it."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, islice

from msgspec.structs import replace

from jouet import notes
from jouet.base.caller import Caller
from jouet.base.records import Record
from jouet.base.text import count, printable
from jouet.notes import answer as notes_answer
from jouet.notes import freshness
from jouet.notes.answer import Answer, Served
from jouet.notes.index import Index, using
from jouet.notes.record import Dep
from jouet.recall import asking, hits, render, require_on
from jouet.recall.asking import View
from jouet.recall.hits import NOTICE, Hit
from jouet.recall.record import Ran
from jouet.sessions.store import Progress
from jouet.shell import parse
from jouet.shell.checks import check_kind
from jouet.store.checkout import Checkout
from jouet.why import matching, subjects
from jouet.why.matching import REASONS, Match, Sureness
from jouet.why.subjects import Subject

MAX_TURNS = 5
MAX_CHECKS = 5
MAX_REMARKS = 3
MAX_RANGES = 8
CHARACTERS = 800  # Of the request and of the outcome.
NOTES_TOKENS = 600
COMMITTED = "the transcript shows the turn making this commit"


class Author(Record, frozen=True):
    turn: Hit
    sureness: Sureness
    reason: str
    lines: int = 0
    where: tuple[str, ...] = ()
    """Those lines, as `path:first-last`."""
    checks: tuple[Ran, ...] = ()
    """The last tests, linters and builds that the turn ran."""


class Why(Record, frozen=True):
    notice: str
    subject: str
    lines: int
    """How many lines that aren't blank the question is about. For a commit, those that it adds."""
    unexplained: int
    """How many of them no remembered session wrote."""
    commit: str | None = None
    """The commit that was asked about, or that brought the line."""
    authors: tuple[Author, ...] = ()
    more_turns: int = 0
    notes: tuple[Served, ...] = ()
    more_notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


def why(
    caller: Caller, typed: str, *, everywhere: bool = False, progress: Progress | None = None
) -> Why:
    require_on(caller)
    checkout = Checkout.of(caller)
    subject = subjects.read(checkout, typed)
    total = sum(len(file.asked) for file in subject.files)
    name, commit = f"commit {(subject.commit or '')[:12]}", subject.commit
    if commit is None:
        (file,) = subject.files
        name = f"{file.path}:{subject.span}" if subject.span else file.path
        commits = {one.commit for one in file.origins.values()}
        is_one_commit = len(commits) == 1 and file.origins.keys() >= {*file.asked}
        commit = commits.pop() if subject.span and is_one_commit else None

    def question(view: View) -> Why:
        by_turn: dict[int, list[tuple[str, int, Match]]] = defaultdict(list)
        for file in subject.files:
            for place, found in matching.match(view, checkout.root, file).items():
                by_turn[found.turn].append((file.path, place + 1, found))
        ordered = sorted(by_turn, key=lambda row: -len(by_turn[row]))
        ordered += (row for row in _committers(view, subject.commit) if row not in by_turn)
        authors = tuple(_author(view, row, by_turn.get(row, [])) for row in ordered[:MAX_TURNS])
        if subject.left_out:
            view.warnings.append(f"Not read: {count(subject.left_out, 'more file')}.")
        unexplained = total - sum(map(len, by_turn.values()))
        found_all = Why(NOTICE, name, total, unexplained, commit, authors, len(ordered[MAX_TURNS:]))
        return replace(found_all, warnings=tuple(view.warnings))

    found = asking.ask(caller, question, everywhere=everywhere, progress=progress)
    resting = _notes(caller, subject)
    return replace(found, notes=resting.notes, more_notes=resting.left_out)


def _committers(view: View, commit: str | None) -> list[int]:
    made = "t.row IN (SELECT turn FROM commits WHERE id = substr(?, 1, length(id)))"
    return [row for (row,) in view.turns("t.row", made, commit)] if commit else []


def _author(view: View, row: int, lines: list[tuple[str, int, Match]]) -> Author:
    surest = max((found for _, _, found in lines), key=lambda found: found.rank, default=None)
    sureness, reason = REASONS[surest.reason] if surest else ("certain", COMMITTED)
    commands = view.index.turn(row).commands
    checks = [ran for ran in commands if any(map(check_kind, parse(ran.command).commands))]
    names = list(dict.fromkeys(os.path.basename(path).lower() for path, _, _ in lines))
    turn = hits.hit(view, row, names[:MAX_RANGES], CHARACTERS)
    # Of all that names the file, only the agent's own remarks say anything of it.
    remarks = (said for said in view.index.turn(row).said if any(n in said.lower() for n in names))
    turn = replace(turn, match="", said=tuple(islice(remarks, MAX_REMARKS)))
    ranges = list(_ranges(lines))
    where = (*ranges[:MAX_RANGES], *["…"] * (len(ranges) > MAX_RANGES))
    return Author(turn, sureness, reason, len(lines), where, tuple(checks[-MAX_CHECKS:]))


def _ranges(lines: list[tuple[str, int, Match]]) -> Iterator[str]:
    for (path, _), run in groupby(enumerate(lines), lambda one: (one[1][0], one[1][1] - one[0])):
        first, *rest = (number for _, (_, number, _) in run)
        yield f"{path}:{first}-{rest[-1]}" if rest else f"{path}:{first}"


def _notes(caller: Caller, subject: Subject) -> Answer:
    """For some lines, those that rest on the whole file or on a definition with one of them."""
    if not (caller.worktree and notes.mark(caller.worktree)):
        return Answer()

    def resting(index: Index) -> Answer:
        def covers(dep: Dep, path: str) -> bool:
            if dep.path != path or not (dep.symbol and (asked := subject.span)):
                return dep.path == path
            definition = index.code.definition(path, dep.symbol)
            spans = definition.spans if definition else ()
            return any(first <= asked.last and asked.first <= last for first, last in spans)

        found = {
            note.id: Served.of(note, freshness.judge(index.code, note))
            for file in subject.files
            for note in index.resting_on(file.path)
            if not (note.archived or note.retired)
            if any(covers(dep, file.path) for dep in note.deps)
        }
        return notes_answer.fit(list(found.values()), NOTES_TOKENS)

    return using(caller, resting)


def summary(found: Why) -> str:
    subject = printable(found.subject)
    if not found.lines:
        return f"There is no line to explain in {subject}: blank and removed ones don't count."
    if found.unexplained == found.lines:
        commit = (found.commit or "")[:12]
        if commit and subject.endswith(commit):
            return f"No remembered session wrote the lines of {subject}."
        return f"No remembered session wrote {subject}." + f" It came with {commit}." * bool(commit)
    if found.lines == 1:
        return f"A session wrote {subject}."
    written = found.lines - found.unexplained
    return f"Sessions wrote {written} of the {found.lines} lines of {subject}, blank ones aside."


def text(found: Why) -> str:
    sections = [summary(found), found.notice * bool(found.authors)]
    sections += ("\n".join(_author_lines(author)) for author in found.authors)
    if found.more_turns:
        sections.append(f"Not shown: {count(found.more_turns, 'turn')} that wrote less of it.")
    sections.append(notes_answer.render(Answer(found.notes, found.more_notes)))
    if found.authors:
        sections.append("`jouet recall --show ID` gives a turn in full.")
    return "\n\n".join(filter(None, [*sections, *found.warnings]))


def _author_lines(author: Author) -> Iterator[str]:
    heading, *quoted = render.turn(author.turn)
    yield heading
    where = f" ({printable(', '.join(author.where))})" if author.where else ""
    yield f"{author.sureness.capitalize()}: {author.reason}{where}."
    yield from quoted
    for ran in author.checks:
        yield from render.quoted(f"Check ({printable(ran.ending)})", ran.command)
    if author.lines and not author.checks:
        yield "The turn ran no test, linter or build."

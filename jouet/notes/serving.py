"""Choose the notes for a request or an edit, and record what was served."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import msgspec
from msgspec.structs import replace

from jouet import agents
from jouet.base import already_told, files
from jouet.base.caller import Caller
from jouet.base.errors import Failed
from jouet.base.settings import (
    NOTES_BUDGET_TOKENS,
    NOTES_DENSE_FALLBACK,
    NOTES_RERANK,
    NOTES_RERANK_RESCUE,
    NOTES_SERVE_STALE,
)
from jouet.notes import freshness, holdout, search, semantic, usage
from jouet.notes.answer import Answer, Miss, Served, fit, tokens
from jouet.notes.code import Code, difference
from jouet.notes.index import Index, using
from jouet.notes.index_update import NotReady
from jouet.notes.record import Dep, Kind, Note
from jouet.notes.symbols import language_of

LOOKUP_LIMIT = 8
SHORTEST_PREFIX = 6  # A shorter one is more likely a word, such as `add` or `face`.
BINDING_KINDS = ("behavior", "rule")
SERVED_UNASKED = ("fresh", "violated", "dated")


def orient(
    caller: Caller,
    request: str,
    *,
    budget: int | None = None,
    session: str | None = None,
    subagent: str | None = None,
    via: str,
    agent: str | None = None,
) -> Answer:
    """The fresh notes that help. Only `via="prompt"` is unasked: it neither waits nor repeats."""
    patient = via != "prompt"
    request, agent = _encodable(request), agent or agents.running(caller.env)

    def find(index: Index) -> tuple[list[Served], Miss]:
        if not index.count():
            return [], "no_notes"
        notes = _relevant(caller, index, request, patient=patient)
        if news := [note for note in notes if not note.is_loaded_by(agent)]:
            return _judged(index, news), "only_stale"
        if notes:
            return [], "already_loaded"
        return [], "below_gate" if search.overlaps(index, request) else "no_match"

    try:
        found, miss = using(caller, find, patient=patient)
    except NotReady:
        found, miss = [], "not_ready"
    statuses = (*SERVED_UNASKED, *["stale"] * caller.settings[NOTES_SERVE_STALE])
    optional = [n.id for n in found if n.status in statuses and n.kind not in BINDING_KINDS]
    group = holdout.group_of(caller, session) if optional and not patient else None
    withheld = tuple(optional) if group == "withheld" else ()
    with already_told.memory(caller, None if patient else session, subagent) as marks:
        offered = [note for note in found if note.id not in withheld]
        answer = _choose(caller, offered, marks, budget, statuses)
    if not answer.notes:
        answer = replace(answer, miss=answer.miss or ("held_out" if withheld else miss))
    if miss != "no_notes":
        entry = _entry(caller, answer, _stale(found), session, via)
        usage.record(caller, replace(entry, group=group, withheld=withheld))
    return answer


def _relevant(caller: Caller, index: Index, request: str, *, patient: bool) -> list[Note]:
    meaning = semantic.similar(caller, index, request, patient=patient)
    reranker = None
    if meaning and caller.settings[NOTES_RERANK]:
        scores = partial(semantic.rerank, caller, request, patient=patient)
        reranker = search.Reranker(scores, caller.settings[NOTES_RERANK_RESCUE])
    if matches := search.relevant(index, request, meaning, reranker):
        return [match.note for match in matches]
    if meaning and caller.settings[NOTES_DENSE_FALLBACK] and not search.overlaps(index, request):
        return search.nearest(index, meaning)
    return []


def lookup(
    caller: Caller, query: str, *, kind: Kind | None = None, limit: int | None = None
) -> Answer:
    """The note with this id, or else the best matches, however weak or stale.

    A kind without a query lists the notes of that kind.
    """
    query = _encodable(query).strip()

    def find(index: Index) -> Answer:
        if kind and not query:
            return _all_of(index, kind, limit)
        if note := _by_id(index, query):
            return Answer(tuple(_judged(index, [note])))
        meaning = semantic.similar(caller, index, query, patient=True)
        most = limit or LOOKUP_LIMIT
        matches = search.wide(index, query, kind=kind, limit=most + 1, meaning=meaning)
        found = _judged(index, (match.note for match in matches[:most]))
        return Answer(tuple(found), more=len(matches) > most, miss=None if found else "no_match")

    answer = using(caller, find)
    session = agents.session_id(caller.env)
    usage.record(caller, _entry(caller, answer, _stale(answer.notes), session, "lookup"))
    return answer


def rules_on(caller: Caller, paths: Sequence[str], agent: str | None = None) -> list[Served]:
    """The behaviors and rules that rest on these files, as they stand before an edit."""

    def find(index: Index) -> list[Served]:
        notes = {note.id: note for path in paths for note in index.resting_on(path)}
        arrived = {note.id: note for note in _arrived_in(index, paths, BINDING_KINDS)}
        binding = (
            n
            for n in (notes | arrived).values()
            if n.kind in BINDING_KINDS and not (n.archived or n.is_loaded_by(agent))
        )
        best_first = sorted(
            binding, key=lambda n: (BINDING_KINDS.index(n.kind), not n.fixed, -n.confidence)
        )
        judged = (Served.of(note, _judge_at_edit(index.code, note)) for note in best_first)
        return [n for n in judged if n.id in notes or any(dep.path in paths for dep in n.deps)]

    try:
        return using(caller, find, patient=False)
    except NotReady:
        return []


def hold(found: Sequence[Served], path: Path) -> None:
    """Keep `found` for an agent that can only be told once the edit is made."""
    if found:
        files.replace(path, msgspec.json.encode(found))
    else:
        path.unlink(missing_ok=True)


def held(path: Path) -> list[Served]:
    return msgspec.json.decode(path.read_bytes(), type=list[Served])


def at_edit(
    caller: Caller,
    found: Sequence[Served],
    session: str | None,
    *,
    subagent: str | None = None,
    budget: int | None = None,
) -> Answer:
    """Those of `rules_on` that the session, or this subagent of it, has not had.

    A stale one is among them, since a change to the code that it protects may have broken it.
    """
    with already_told.memory(caller, session, subagent) as marks:
        # The session's own edit makes a rule stale, which is no sign that it was missed.
        wanted = _first_time("wanted", [id for id in _stale(found) if id not in marks], marks)
        answer = _choose(caller, found, marks, budget, (*SERVED_UNASKED, "stale"))
    if answer.notes or answer.left_out or wanted:
        usage.record(caller, _entry(caller, answer, wanted, session, "edit"))
    return answer


def _choose(
    caller: Caller,
    found: Sequence[Served],
    marks: set[str],
    budget: int | None,
    statuses: Sequence[str] = SERVED_UNASKED,
) -> Answer:
    usable = [note for note in found if note.status in statuses]
    new = [note for note in usable if _mark(note) not in marks]
    if not new:
        return Answer(miss="already_served" if usable else None)
    answer = fit(new, caller.settings[NOTES_BUDGET_TOKENS] if budget is None else budget)
    marks.update(map(_mark, answer.notes))
    unnamed = _first_time("named", answer.left_out, marks)
    return answer if answer.notes else Answer(left_out=unnamed, miss="over_budget")


def _mark(note: Served) -> str:
    """That a behavior is violated is news, even to a session that has had the behavior."""
    return f"violated {note.id}" if note.status == "violated" else note.id


def _all_of(index: Index, kind: Kind, limit: int | None) -> Answer:
    notes = (n for n in index.notes() if n.kind == kind and not (n.archived or n.proposed))
    judged = _judged(index, sorted(notes, key=lambda note: not note.fixed))
    found = tuple(note for note in judged if note.status not in ("invalid", "broken"))
    return Answer(found[:limit], more=found[:limit] != found, miss=None if found else "no_match")


def _first_time(event: str, ids: Sequence[str], marks: set[str]) -> tuple[str, ...]:
    new = tuple(id for id in ids if f"{event} {id}" not in marks)
    marks.update(f"{event} {id}" for id in new)
    return new


def _judged(index: Index, notes: Iterable[Note]) -> list[Served]:
    return [Served.of(note, freshness.judge(index.code, note)) for note in notes]


def _stale(found: Sequence[Served]) -> tuple[str, ...]:
    return tuple(note.id for note in found if note.status == "stale")


def _by_id(index: Index, query: str) -> Note | None:
    with suppress(Failed):
        note = index.get(query)
        if note.id == query or len(query) >= SHORTEST_PREFIX:
            return note
    return None


def _encodable(text: str) -> str:
    """A prompt may hold half of a surrogate pair, and an argument bytes that are not UTF-8."""
    return text.encode(errors="replace").decode()


def _entry(
    caller: Caller, answer: Answer, wanted: tuple[str, ...], session: str | None, via: str
) -> usage.Serving:
    return usage.Serving(
        at=round(caller.clock(), 3),
        session=session,
        via=via,
        served={n.id: {} for n in answer.notes},
        wanted=wanted,
        tokens=tokens(answer),
        miss=answer.miss,
    )


def _arrived_in(index: Index, paths: Sequence[str], kinds: Sequence[str]) -> Iterator[Note]:
    """The notes on a file that is gone whose code is now in one of `paths`, if only as a copy."""
    code, data = index.code, cache(index.code.data)

    def is_in(dep: Dep, path: str) -> bool:
        if language_of(path) != language_of(dep.path):
            return False
        # Looking for the name first spares most edits the parser.
        name = (dep.symbol or "").rpartition(".")[2].encode()
        return name in (data(path) or b"") and not difference(code, dep, path)

    root = code.worktree.root
    for gone in (path for path in index.paths() if not os.path.exists(f"{root}/{path}")):
        for note in index.resting_on(gone):
            left = (dep for dep in note.deps if dep.path == gone)
            if note.kind in kinds and any(is_in(dep, path) for dep in left for path in paths):
                yield note


def _judge_at_edit(code: Code, note: Note) -> freshness.Verdict:
    verdict = freshness.judge(code, note, follow=False)
    if verdict.changed and all(change.how == "file_removed" for change in verdict.changed):
        return freshness.judge(code, note)
    return verdict

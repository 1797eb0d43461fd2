"""Have a model say whether changed code still upholds a behavior."""

from __future__ import annotations

import re
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

from jouet.base.caller import Caller
from jouet.base.errors import NotFound
from jouet.base.text import shorten
from jouet.llm import prompts, replies
from jouet.llm.queue import Item
from jouet.notes import freshness, project_files, store
from jouet.notes.code import Code, version
from jouet.notes.draft import MAX_BODY_CHARACTERS
from jouet.notes.learning import items, untold_counts
from jouet.notes.learning.behaviors import verdicts
from jouet.notes.learning.behaviors.verdicts import Case, Outcome
from jouet.notes.learning.touched import Sides
from jouet.notes.learning.verify.work_item import must_wait
from jouet.notes.record import Note
from jouet.notes.symbols import language_of
from jouet.store.checkout import Checkout

MOST_FILES = 60
MOST_SHOWN = 10
DEFINITION_CHARACTERS = 1200


def shown(checkout: Checkout, code: Code, note: Note) -> str:
    """Those that the note's deps use come first, and then those most like the note."""
    own = {(dep.path, dep.symbol) for dep in note.deps}
    used = _words(" ".join(code.text(path, symbol) or "" for path, symbol in own if symbol))
    said = _words(f"{note.title} {note.body} {' '.join(dep.pointer for dep in note.deps)}".lower())
    texts = {
        (path, symbol): code.text(path, symbol) or ""
        for path, symbol in _changed(checkout, code, note)
        if (path, symbol) not in own
    }

    def closeness(place: tuple[str, str]) -> tuple[bool, int]:
        return place[1].rpartition(".")[2] in used, len(said & _words(texts[place].lower()))

    best = sorted(texts, key=closeness, reverse=True)
    parts = [
        prompts.quoted("definition", f"{':'.join(place)}\n{texts[place]}", DEFINITION_CHARACTERS)
        for place in best[:MOST_SHOWN]
    ]
    if rest := best[MOST_SHOWN:]:
        parts.append(f"[{len(rest)} more left out]")
    return "\n".join(parts) or "None."


def _changed(checkout: Checkout, code: Code, note: Note) -> Iterator[tuple[str, str]]:
    since = note.verified_commit and project_files.named(checkout.repository, note.verified_commit)
    own = dict.fromkeys(dep.path for dep in note.deps)
    if not since:  # With nothing to compare, anything in the note's files may be new.
        for path in own:
            if outline := code.outline(path):
                yield from ((path, name) for name in outline.definitions)
        return
    sides = Sides(checkout, code, since, None)
    folders = {path.rpartition("/")[0] for path in own}
    paths = sorted(
        filter(language_of, sides.files),
        key=lambda path: (path not in own, path.rpartition("/")[0] not in folders),
    )
    for path in paths[:MOST_FILES]:
        old, new = sides.outlines(path)
        names = new.definitions if new else ()
        yield from ((path, name) for name in names if version(old, name) != version(new, name))


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


HERE = Path(__file__).parent
BEHAVIOR_CHARACTERS = 2 * MAX_BODY_CHARACTERS
TITLE_IN_TALLY = 80


def is_due(checkout: Checkout, code: Code, note: Note) -> bool:
    """It asks git nothing about a note that is fresh."""
    unsettled = freshness.judge(code, note).status in ("stale", "violated")
    return unsettled and _is_due(Case.of(checkout, code, note))


class Checking(items.Kind):
    def prompt(self, caller: Caller, item: Item) -> str:
        from jouet.notes.learning.verify import evidence

        checkout = items.checkout_of(caller, item)
        case = _case(checkout, item, store.collection(checkout).read())
        code, note = case.project.code, case.note
        items.shown(caller, item, _fingerprint(case))
        rests_on = ", ".join(dep.pointer for dep in note.deps)
        text = f"{note.title}\n\n{note.body}\n\nRests on: {rests_on}"
        if_broken = HERE / ("merged.md" if case.revisable else "unmerged.md")
        prompt = prompts.fill(
            HERE / "checking.md",
            behavior=prompts.quoted("behavior", text, BEHAVIOR_CHARACTERS),
            evidence=evidence.of(checkout, code, note),
            nearby=shown(checkout, code, note),
            if_broken=prompts.fill(if_broken).strip(),
        )
        code.save()
        return prompt

    def accept(self, caller: Caller, item: Item, reply_text: str) -> str:
        checkout = items.checkout_of(caller, item)
        id: str = item.subject["note"]
        outcome: Outcome = "upheld"
        title = ""

        def change(notes: store.Notes) -> store.Changes:
            nonlocal outcome, title
            case = _case(checkout, item, notes)
            items.check_unchanged(caller, item, _fingerprint(case))
            note, outcome = verdicts.settled(case, replies.read(reply_text, verdicts.Reply))
            title = shorten(case.note.title, TITLE_IN_TALLY)
            return {id: note}

        note = store.change(checkout, change, f"Check behavior {id}")[id]
        named = f"{outcome} ({'fixed ' * note.fixed}behavior: {title})"
        untold_counts.add(
            checkout.caller, named if outcome in ("violated", "revised") else "verified"
        )
        return f"{id} {named}"


KIND = Checking()


def _case(checkout: Checkout, item: Item, notes: store.Notes) -> Case:
    id = item.subject["note"]
    if id not in notes:
        raise NotFound(f"note {id} is gone")
    case = Case.of(checkout, Code(checkout.caller), notes[id])
    if not _is_due(case):
        raise NotFound(f"discarded, as {id} no longer needs checking")
    return case


def _is_due(case: Case) -> bool:
    note, verdict = case.note, case.verdict
    if note.kind != "behavior" or note.proposed or note.archived:
        return False
    checkout, code = case.project.checkout, case.project.code
    if any(must_wait(checkout, code, change) for change in verdict.changed):
        return False  # Someone is in the middle of an edit.
    return verdict.status == "stale" or (verdict.status == "violated" and case.revisable)


def _fingerprint(case: Case) -> str:
    note = case.note
    code = freshness.fingerprint(case.project.code, note)
    return sha256(
        ascii((note.title, note.body, note.deps, code, case.revisable)).encode()
    ).hexdigest()

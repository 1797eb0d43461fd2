"""Having a model judge whether two notes say the same thing, and merging those that do."""

from __future__ import annotations

from pathlib import Path
from typing import Literal

from jouet.caller import Caller
from jouet.checkout import Checkout
from jouet.errors import NotFound
from jouet.learning import items, prompts, tally
from jouet.learning.citing import check_pointers
from jouet.learning.maintenance import candidates
from jouet.learning.maintenance.pairs import Pair, fold
from jouet.learning.maintenance.rounds import Done, Named, Round
from jouet.learning.maintenance.showing import shown
from jouet.learning.maintenance.traits import by_a_person, is_plain, wording
from jouet.learning.receipts import Receipts
from jouet.notes import freshness, index, store
from jouet.notes.code import Code
from jouet.notes.draft import MAX_DEPS
from jouet.notes.project import Project
from jouet.records import Record
from jouet.work import replies
from jouet.work.queue import Item
from jouet.work.runner import tokens_in

PROMPT = Path(__file__).with_name("dedupe.md")
VERDICT_ONLY = PROMPT.with_name("dedupe-verdict.md")
WITH_TEXT = PROMPT.with_name("dedupe-text.md")
NOTE_CHARACTERS = 16_000
CODE_CHARACTERS = 16_000
MOST_NAMED = 5
REPLY_TOKENS = 400


class Reply(Record, frozen=True, forbid_unknown_fields=True):
    verdict: Literal["same", "conflict", "distinct"]
    title: str | None = None
    body: str | None = None


def queue(round: Round) -> Done:
    caller = round.checkout.caller
    near = index.using(caller, lambda mirror: list(candidates.pairs(mirror)))
    distinct, code = _distinct(round.checkout), Code(caller)
    taken = {id for item in round.waiting("dedupe") for id in item.subject["notes"]}
    room = round.room("dedupe")
    queued: list[Item] = []
    alike: list[tuple[Named, Named]] = []
    for pair in (Pair.of(*notes) for notes in near):
        texts, ids = wording(*pair), [note.id for note in pair]
        if by_a_person(pair.duplicate):
            alike.append((Named.of(pair.survivor), Named.of(pair.duplicate)))
        elif len(queued) < room and taken.isdisjoint(ids):
            settled = texts in round.memory.asked or texts in distinct
            if not settled and _can_merge(code, pair):
                tokens = tokens_in(_prompt(code, pair)) + REPLY_TOKENS
                queued.append(round.ask("dedupe", [texts], {"notes": ids}, tokens))
                taken.update(ids)  # A merge would outdate any other question about them.
    del alike[MOST_NAMED:]
    lines = {f"{a.id} {b.id}": f"pair alike, for you to merge ({a.id}, {b.id})" for a, b in alike}
    round.say_once("alike", lines)
    return Done(items=tuple(queued), alike=tuple(alike))


class Dedupe(items.Kind):
    def prompt(self, caller: Caller, item: Item) -> str:
        checkout = items.checkout_of(caller, item)
        code = Code(checkout.caller)
        pair = _pair(item, code, store.collection(checkout).read())
        items.shown(caller, item, _fingerprint(code, pair))
        return _prompt(code, pair)

    def accept(self, caller: Caller, item: Item, reply_text: str) -> str:
        checkout = items.checkout_of(caller, item)
        code = Code(checkout.caller)
        reply = replies.read(reply_text, Reply)

        def as_shown(stored: store.Notes) -> Pair:
            pair = _pair(item, code, stored)
            items.check_unchanged(caller, item, _fingerprint(code, pair))
            return pair

        survivor, duplicate = pair = as_shown(store.collection(checkout).read())
        if reply.verdict == "distinct":
            _distinct(checkout).leave(wording(*pair))
            return f"{survivor.id} and {duplicate.id} are distinct"
        title, body = survivor.title, survivor.body
        if not by_a_person(survivor):
            title, body = reply.title or "", reply.body or ""
            inherited = f"{survivor.body}\n{duplicate.body}"
            check_pointers(Project(checkout, code), f"{title}\n{body}", excused=inherited)
        how = "said the same" if reply.verdict == "same" else "contradicted it"
        why = f"merged with {duplicate.id}, which {how}"

        def changes(stored: store.Notes) -> store.Changes:
            return {n.id: n for n in fold(checkout, code, as_shown(stored), why, title, body)}

        store.change(checkout, changes, f"Merge note {duplicate.id} into {survivor.id}")
        disputed = reply.verdict == "conflict" and by_a_person(survivor)
        word = f"of yours kept, though contradicted ({Named.of(survivor)})"
        tally.add(checkout.caller, word if disputed else "merged")
        return f"{survivor.id} {why}"


KIND = Dedupe()


def _distinct(checkout: Checkout) -> Receipts:
    return Receipts(checkout, "distinct", shared=True)


def _can_merge(code: Code, pair: Pair) -> bool:
    """A merged text counts as verified, so a stale note must be verified first."""
    return (
        not by_a_person(pair.duplicate)
        and not pair.parted
        and len(pair.deps) <= MAX_DEPS
        and all(note.in_use and is_plain(note) for note in pair)
        and all(freshness.judge(code, note).status == "fresh" for note in pair)
    )


def _pair(item: Item, code: Code, stored: store.Notes) -> Pair:
    ids = item.subject["notes"]
    if all(id in stored for id in ids):
        pair = Pair.of(*(stored[id] for id in ids))
        if _can_merge(code, pair):
            return pair
    raise NotFound("discarded, as one of its notes has changed, gone or become stale")


def _places(code: Code, pair: Pair) -> list[tuple[str, str | None]]:
    """Where what they rest on is now."""
    moved = {m.dep: m.path for note in pair for m in freshness.judge(code, note).moved}
    return list(dict.fromkeys((moved.get(dep, dep.path), dep.symbol) for dep in pair.deps))


def _fingerprint(code: Code, pair: Pair) -> str:
    hashes = [code.hash(*place) for place in _places(code, pair)]
    return f"{wording(*pair)} {pair.survivor.id} {by_a_person(pair.survivor)} {hashes}"


def _prompt(code: Code, pair: Pair) -> str:
    places = _places(code, pair)
    texts = (f"{':'.join(filter(None, place))}\n{code.text(*place)}" for place in places)
    return prompts.fill(
        PROMPT,
        request=prompts.fill(VERDICT_ONLY if by_a_person(pair.survivor) else WITH_TEXT),
        notes="\n\n".join(shown(note, NOTE_CHARACTERS) for note in pair),
        code="\n\n".join(prompts.quoted("code", t, CODE_CHARACTERS // len(places)) for t in texts),
    )

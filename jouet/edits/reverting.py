"""Revert one of several edits to a file, so that the order of reverts doesn't matter.

An edit is surely undone only in the text that it left. So the later edits are undone first, in
memory, and are made again afterwards. They then have new `Undo`s, as if the reverted edit had never
been made.
"""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from jouet.base.errors import Precondition
from jouet.edits import instruction_sections, toggle_setting
from jouet.edits.changes import Edit, Undo, digest, read_exactly
from jouet.edits.instruction_sections import Cut, Splice
from jouet.edits.toggle_setting import Flip

Later = dict[int, Undo]
"""Edits that were made to the same file afterwards, by a number that grows with time."""

NOTHING = Splice(0, 0, "")


def revert(undo: Undo, later: Later) -> tuple[Edit, Later]:
    """Return the edit that reverts `undo`, and those of `later` that change once it is written."""
    path = Path(undo.path)
    now = read_exactly(path)
    steps = [step for one in (undo, *later.values()) for step in one.steps]
    if later and now is not None:
        for kind, among in ((Cut, _among_cuts), (Flip, _among_flips)):
            # If the others are in the way, the edit may still find its place without their help.
            with suppress(Precondition):
                if all(isinstance(step, kind) for step in steps):
                    text, redone = among(now, undo, later)
                    return Edit(path, now, text, steps=undo.steps), redone
    return Edit(path, now, undo.restored(now), steps=undo.steps), {}


def _among_flips(now: str, undo: Undo, later: Later) -> tuple[str | None, Later]:
    text: str | None = now
    for number in sorted(later, reverse=True):
        if digest(text) != later[number].after:
            # Someone else has edited the file, and setting things again might move their lines.
            return undo.restored(now), {}
        text = later[number].restored(text)
    text, redone = undo.restored(text), {}
    for number, one in sorted(later.items()):
        before, steps = digest(text), []
        for step in one.steps:
            assert isinstance(step, Flip)
            text, again = toggle_setting.flip(
                text or "", Path(one.path), step.keys, step.value, listed=step.listed
            )
            steps.append(again)
        redone[number] = replace(one, before=before, after=digest(text), steps=tuple(steps))
    return text, redone


def _among_cuts(text: str, undo: Undo, later: Later) -> tuple[str | None, Later]:
    to_redo: dict[int, list[tuple[str, Splice]]] = {}
    for number in sorted(later, reverse=True):
        with suppress(Precondition):  # A cut that can't be undone any more stays as it is.
            text, _, to_redo[number] = _unwind(text, later[number])
    reverted, backs, _ = _unwind(text, undo)
    redone = {}
    for number, cuts in sorted(to_redo.items()):
        before, steps = digest(reverted), []
        for title, cut in cuts:
            moved, backs = _past_all(text, cut, backs)
            text = cut.apply(text)
            reverted, again = instruction_sections.cut_at(reverted, title, moved)
            steps.append(again)
        if len(steps) == len(later[number].steps):
            after = digest(reverted)
            redone[number] = replace(later[number], before=before, after=after, steps=tuple(steps))
    return reverted, redone


def _unwind(text: str, undo: Undo) -> tuple[str, list[Splice], list[tuple[str, Splice]]]:
    """Return the text without these cuts, the splices that led there, and those that cut again."""
    backs: list[Splice] = []
    cuts: list[tuple[str, Splice]] = []
    untouched = digest(text) == undo.after
    for step in reversed(undo.steps) if untouched or digest(text) != undo.before else ():
        assert isinstance(step, Cut)
        back = step.way_back() if untouched else step.way_back_amid_changes(text, Path(undo.path))
        if back:
            again = Splice(back.start, back.start + len(back.text), text[back.start : back.end])
            backs.append(back)
            cuts.insert(0, (step.title, again))
            text = back.apply(text)
    return text, backs, cuts


def _past_all(text: str, cut: Splice, backs: list[Splice]) -> tuple[Splice, list[Splice]]:
    """Return `cut` as it applies after all of `backs`, and `backs` as they apply after `cut`."""
    moved = []
    for back in backs:
        cut, after = _past(text, cut, back)
        text = back.apply(text)
        moved.append(after)
    return cut, moved


def _past(text: str, cut: Splice, back: Splice) -> tuple[Splice, Splice]:
    if back.end <= cut.start:
        return Splice(cut.start + back.growth, cut.end + back.growth, cut.text), back
    if cut.end <= back.start:
        return cut, Splice(back.start + cut.growth, back.end + cut.growth, back.text)
    # A section was shortened and then cut again. The later cut now keeps the original text.
    start, end = min(cut.start, back.start), max(cut.end, back.end)
    left = text[start : cut.start] + cut.text + text[cut.end : end]
    return Splice(start, end + back.growth, left), NOTHING

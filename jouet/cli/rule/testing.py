from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from jouet.cli import here
from jouet.cli.output import show
from jouet.errors import Usage
from jouet.text import count, printable

if TYPE_CHECKING:
    from jouet.rules.replay import Seen
    from jouet.rules.trial import Trial

SHAPES_SHOWN = 15


def test(
    name: Annotated[str | None, Argument(metavar="[NAME]")] = None,
    everything: Annotated[bool, Option("--all", help="The built-in rules too.")] = False,
    replay: Annotated[bool, Option("--replay", help="Also run it over the ledger.")] = False,
) -> None:
    """Check rules against their examples. Exits 1 if one fails or doesn't load."""
    from jouet.rules import trial

    if name and everything:
        raise Usage("give NAME or --all, not both")
    trials = trial.run(here.caller(), name, built_in=everything, on_ledger=replay)
    passed = all(each.passed for each in trials)
    text = "\n".join(printable(line) for each in trials for line in _lines(each))
    text = text or "You have no rules; --all tests the built-in ones."
    show({"passed": passed, "rules": trials}, text, exit_code=0 if passed else 1)


def _lines(trial: Trial) -> Iterator[str]:
    if trial.passed:
        note = f"; to deny, {trial.note}" if trial.note else ""
        yield f"ok    {trial.name}: {count(trial.examples, 'example')}{note}"
    else:
        yield f"FAIL  {trial.name or '?'} ({trial.path}:{trial.line})"
        yield from (f"  {failure}" for failure in trial.failures)
    if replay := trial.replay:
        yield f"  fires on {replay.fired} of {count(replay.calls, 'call')}"
        yield from _shapes(replay.fires)
        if replay.near_misses:
            yield "  near misses"
            yield from _shapes(replay.near_misses)


def _shapes(shapes: list[Seen]) -> Iterator[str]:
    yield from (f"  {seen.calls:>6}  {seen.shape}" for seen in shapes[:SHAPES_SHOWN])
    if len(shapes) > SHAPES_SHOWN:
        yield f"          and {len(shapes) - SHAPES_SHOWN} more, which --json lists"

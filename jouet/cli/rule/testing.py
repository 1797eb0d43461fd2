from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from jouet.cli import here
from jouet.cli.output import progress, show, warn
from jouet.cli.selectors import Project, Since
from jouet.errors import Usage
from jouet.text import count, printable, shorten

if TYPE_CHECKING:
    from jouet.caller import Caller
    from jouet.rules.hindsight import Hindsight, Past
    from jouet.rules.replay import Seen
    from jouet.rules.trial import Trial

SHAPES_SHOWN = 15
CALLS_SHOWN = 20
CALL_WIDTH = 160


def test(
    name: Annotated[str | None, Argument(metavar="[NAME]", help="Only this rule.")] = None,
    everything: Annotated[bool, Option("--all", help="The built-in rules too.")] = False,
    replay: Annotated[bool, Option("--replay", help="Also run it over the ledger.")] = False,
    transcripts: Annotated[
        bool, Option("--transcripts", help="Also run it over the real calls of past sessions.")
    ] = False,
    since: Since = None,
    project: Project = None,
) -> None:
    """Check rules against their examples. Exits 1 if one fails or doesn't load."""
    from jouet.rules import trial

    if name and everything:
        raise Usage("give NAME or --all, not both")
    if transcripts and not name:
        raise Usage("--transcripts needs the NAME of a rule")
    if (since is not None or project) and not transcripts:
        raise Usage("--since and --project choose among transcripts", hint="add --transcripts")
    caller = here.caller()
    past = _past(caller, since, project) if transcripts else None
    trials = trial.run(caller, name, built_in=everything, on_ledger=replay, past=past)
    warn(*(said for each in trials if each.transcripts for said in each.transcripts.problems))
    passed = all(each.passed for each in trials)
    text = "\n".join(printable(line) for each in trials for line in _lines(each))
    text = text or "You have no rules; --all tests the built-in ones."
    show({"passed": passed, "rules": trials}, text, exit_code=0 if passed else 1)


def _past(caller: Caller, since: str | None, project: Path | None) -> Past:
    from jouet.redact import redact, require_rules
    from jouet.rules.hindsight import Past
    from jouet.wind.privacy import Privacy

    require_rules()
    privacy = Privacy(caller.places.home, None)
    return Past(caller, since, project, progress, lambda text: redact(privacy.whole(text)))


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
    if trial.transcripts:
        yield from _real_calls(trial.transcripts)


def _real_calls(past: Hindsight) -> Iterator[str]:
    among = f"{count(past.calls, 'call')} in {count(past.transcripts, 'transcript')}"
    yield f"  would have fired on {past.fired} of {among}"
    for hit in past.fires[:CALLS_SHOWN]:
        what = shorten(hit.command or " ".join([hit.tool, *hit.paths]), CALL_WIDTH)
        yield f"    {hit.session}:{hit.line}  {hit.verdict}  {what}"
    if past.fired > CALLS_SHOWN:
        yield f"    and {past.fired - CALLS_SHOWN} more, which --json lists"


def _shapes(shapes: list[Seen]) -> Iterator[str]:
    yield from (f"  {seen.calls:>6}  {seen.shape}" for seen in shapes[:SHAPES_SHOWN])
    if len(shapes) > SHAPES_SHOWN:
        yield f"          and {len(shapes) - SHAPES_SHOWN} more, which --json lists"

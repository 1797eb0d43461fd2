"""One phase for each prompt, with its calls collapsed by what they run."""

from __future__ import annotations

from collections import defaultdict

from jouet.agents.transcript import Step
from jouet.wind.digest.calls import Call, Calls
from jouet.wind.digest.effort import between
from jouet.wind.digest.model import COMMAND, NAME, PROMPT, Activity, Phase
from jouet.wind.digest.turns import Turn, turns

EXAMPLES = 3


def phases(calls: Calls) -> list[Phase]:
    busy = (turn for turn in turns(calls) if turn.prompt or turn.calls or turn.requests)
    return [_phase(calls, turn) for turn in busy]


def _phase(calls: Calls, turn: Turn) -> Phase:
    steps: list[Step] = [*filter(None, [turn.prompt]), *turn.requests, *turn.says]
    by_name = defaultdict(list)
    for call in turn.calls:
        by_name[call.name].append(call)
        steps += filter(None, (call.use.call, call.use.result))
    lines = [step.line for step in steps]
    times = [step.at for step in steps if step.at is not None]
    activities = [_activity(calls, name, alike) for name, alike in by_name.items()]
    return Phase(
        (min(lines), max(lines)),
        prompt=calls.privacy.quote(turn.prompt.text, PROMPT) if turn.prompt else "",
        seconds=between(min(times), max(times)) if times else None,
        requests=len(turn.requests),
        tokens=sum(request.tokens.total for request in turn.requests),
        calls=sorted(activities, key=lambda activity: -activity.count),
    )


def _activity(calls: Calls, name: str, alike: list[Call]) -> Activity:
    quote = calls.privacy.quote
    subjects = list(dict.fromkeys(filter(None, (call.subject for call in alike))))
    examples = [quote(subject, COMMAND) for subject in subjects[:EXAMPLES]]
    return Activity(quote(name, NAME), len(alike), sum(call.failed for call in alike), examples)

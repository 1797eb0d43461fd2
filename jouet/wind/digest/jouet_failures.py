"""Report a failure as jouet's only when jouet certainly caused it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from jouet.shell.model import Command
from jouet.wind.digest.calls import Call, Calls, span
from jouet.wind.digest.record import COMMAND, Signal

EXIT_CODES = (0, 1, 2, 3, 4, 5, 124)
FIRST_SHELL_CODE = 126
USAGE = 2
CALLS_TO_RETRY = 3
CRASH = re.compile(
    r'this is a bug in jouet: .*\(at (\S+:\d+)\)|File "[^"\n]*/(jouet/[\w/]+\.py", line \d+)'
)
REPLACES = {
    ("pr", "status"): ("gh pr view", "gh pr checks", "gh pr status"),
    ("pr", "threads"): ("gh pr view", "gh api"),
    ("wait", "ci"): ("gh pr checks", "gh run watch", "gh run list"),
    ("pickup",): ("git status", "git log"),
}


class Run(NamedTuple):
    command: Command
    exit_code: int | None
    """The line's status, if it must be this command's."""
    output: str
    """The line's output, if nothing else could have printed to it."""
    following: Sequence[Command]
    """The commands of the next call."""
    soon: Sequence[Command]


def crash(run: Run) -> str | None:
    """Only the place is given: the message may quote the user's data."""
    places = CRASH.findall(run.output) if run.exit_code != 0 else []
    return "crashed at " + "".join(places[-1]).replace('", line ', ":") if places else None


def exit_code(run: Run) -> str | None:
    code = run.exit_code or 0
    odd = code not in EXIT_CODES and 0 < code < FIRST_SHELL_CODE
    # `jouet job` passes on the status of the job.
    return f"exited {code}" if odd and run.command.subcommands[:1] != ("job",) else None


def malformed_json(run: Run) -> str | None:
    words = run.command.argv
    own = words[: words.index("--")] if "--" in words else words
    if "--json" not in own or {"-h", "--help"} & {*own} or run.exit_code != 0:
        return None
    printed = [line for line in run.output.strip().splitlines() if not line.startswith("jouet: ")]
    return "--json printed no JSON" if printed and not printed[0].startswith(("{", "[")) else None


def usage(run: Run) -> str | None:
    if run.exit_code != USAGE:
        return None
    retried = any(
        other.argv[:2] == run.command.argv[:2] and other.argv != run.command.argv
        for other in run.soon
    )
    return "usage error, retried with other flags" if retried else "usage error"


def dropped(run: Run) -> str | None:
    replaced = REPLACES.get(run.command.subcommands, ()) if run.exit_code == 0 else ()
    names = (" ".join((other.program, *other.subcommands)) for other in run.following)
    return next((f"answered, and {name} was run next" for name in names if name in replaced), None)


SIGNALS = (crash, exit_code, malformed_json, usage, dropped)


def find(calls: Calls) -> list[Signal]:
    return [
        Signal(span([call]), signal.__name__, calls.label(call), calls.privacy.quote(said, COMMAND))
        for place, call in enumerate(calls.all)
        if "jouet" in call.text
        for run in _runs(call, calls.all[place + 1 : place + 1 + CALLS_TO_RETRY])
        for signal in SIGNALS
        if (said := signal(run))
    ]


def _runs(call: Call, later: Sequence[Call]) -> Iterator[Run]:
    result = call.use.result
    if result is None or result.ending not in ("ok", "failed"):
        return
    code = 0 if result.ending == "ok" else result.exit_code
    speakers = [command for command in call.shell.commands if command.program != "cd"]
    for command in speakers:
        if command.program == "jouet":
            alone = len(speakers) == 1
            owns = alone or (command.owns_failure if code else command.owns_success)
            yield Run(
                command,
                code if owns else None,
                result.output if alone and result.own_output else "",
                later[0].shell.commands if later else (),
                [other for call in later for other in call.shell.commands],
            )

"""Implement `jouet wind memories`."""

from __future__ import annotations

from functools import cache, partial
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from jouet.base.caller import Caller
from jouet.base.text import count, printable
from jouet.cli import here, output

if TYPE_CHECKING:
    from jouet.wind.memories.claims import Command

COMMON_FLAGS = {"--json": False, "--help": False, "-h": False}


def memories(
    record: Annotated[
        bool, Option("--record", help="Keep what is found as notes for the next session.")
    ] = False,
) -> None:
    """Check whether what your agents' memories depend on still holds."""
    from jouet.wind.memories import checking

    caller = here.caller()
    report = checking.check(caller, command_line())
    noted = checking.record(caller, report.findings) if record else []
    lines = [
        f"read {count(report.memories, 'memory', 'memories')}"
        f" ({count(report.projects, 'project')});"
        f" asked GitHub about {count(report.asked, 'reference')}"
    ]
    for finding in report.findings:
        lines += [f"{finding.name}  {finding.path}", f"  {finding.says}"]
    lines += [f"noted {', '.join(noted)}"] * bool(noted)
    output.warn(*report.skipped)
    output.show({**report._asdict(), "noted": noted}, "\n".join(map(printable, lines)))


def command_line() -> Command:
    """Each command is loaded only if a memory names it."""
    from jouet.cli.app import load
    from jouet.cli.commands import COMMANDS
    from jouet.wind.memories.claims import Command

    def described(command: Any) -> Command:
        flags = {
            flag: not option.is_flag
            for option in command.params
            if option.param_type_name == "option"
            for flag in (*option.opts, *option.secondary_opts)
        }
        below = getattr(command, "commands", {})
        subcommands = {name: partial(described, each) for name, each in below.items()}
        passes_on = not command.context_settings.get("allow_interspersed_args", True)
        return Command(COMMON_FLAGS | flags, subcommands, passes_on)

    @cache
    def loaded(name: str) -> Command:
        return described(load(name))

    commands = {name: partial(loaded, name) for name in COMMANDS}
    return Command(COMMON_FLAGS | {"--version": False}, commands)


def record_findings(caller: Caller) -> None:
    """Do what `--record` does. This is the daily background task."""
    from jouet.wind.memories import checking

    checking.record(caller, checking.check(caller, command_line()).findings)

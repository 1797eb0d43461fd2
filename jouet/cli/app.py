"""The table of commands. A command's module is imported only when that command runs."""

from __future__ import annotations

import io
import sys
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from jouet import __version__
from jouet.cli import failures, output

# The module `jouet.cli.<name>` has a function of that name, a Typer `app`, or its own `COMMANDS`.
COMMANDS = {
    "handoff": "Record this checkout for the next session.",
    "pickup": "Print the last handoff and what has drifted since.",
    "pr": "Show what a pull request needs.",
    "job": "Run commands that outlive the session.",
    "wait": "Wait for a job, process, port, URL, CI run or daemon.",
    "orient": "Print the few code notes that help with a request.",
    "lookup": "Search the code notes, stale ones too.",
    "notes": "Write, check and maintain notes about the code.",
    "learn": "Turn this repository's past sessions into code notes.",
    "mcp": "Serve notes, handoffs and the work queue over MCP.",
    "audit": "Show where your agents' tokens and time went.",
    "report": "Show what your model calls cost, week by week.",
    "context": "Show what each part of the context costs, and cut it.",
    "ui": "Open a local page on all of this.",
    "sessions": "List your agents' past sessions.",
    "wind": "Turn what keeps going wrong into rules and tasks.",
    "unwind": "Retire rules and tasks that don't earn their keep.",
    "task": "Draft mise tasks from commands that agents repeat.",
    "routine": "List and write Lua routines.",
    "run": "Run a routine.",
    "work": "List and run the work that needs a model.",
    "share": "Offer a proven rule, or an idea, to others.",
    "record": "Keep a transcript for any other agent.",
    "sync": "Carry rules and state through a git remote.",
    "state": "See, back up and erase what is stored.",
    "setup": "Install jouet's hooks in your agents.",
    "doctor": "Check the hooks, rules and settings.",
    "rule": "List, write, test and trust rules.",
    "explain": "Show what jouet makes of a shell command.",
    "ledger": "Show the shapes of the commands that agents ran.",
    "snapshots": "List and restore saved uncommitted work.",
    "agent-help": "Print the guide for agents.",
    "skill": "Print the skill that teaches an agent to hand off.",
    "hook": "Answer an agent's hook.",
    "settings": "Show each setting and where its value comes from.",
}


class LazyGroup(TyperGroup):
    """Lists stand-ins that hold only a summary, and loads the one command that is chosen."""

    package = "jouet.cli"

    def offer(self, commands: dict[str, str]) -> None:
        for name, summary in commands.items():
            self.add_command(TyperCommand(name, short_help=summary))

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] in self.commands:
            json_flag = next(param for param in self.params if param.name == "json")
            self.add_command(share(json_flag, load(args[0], self.package)), args[0])
        return super().resolve_command(ctx, args)


def load(name: str, package: str = "jouet.cli") -> Any:
    identifier = name.replace("-", "_")
    module = import_module(f"{package}.{identifier}")
    if hasattr(module, "COMMANDS"):
        group = LazyGroup(name=name, help=module.SUMMARY, rich_markup_mode=None)
        group.package = module.__name__
        group.offer(module.COMMANDS)
        return group
    app = getattr(module, "app", None)
    if app is None:
        app = output.group()
        app.command(name)(getattr(module, identifier))
    return typer.main.get_command(app)


def share(option: Any, command: Any) -> Any:
    command.params.append(option)
    for subcommand in getattr(command, "commands", {}).values():
        share(option, subcommand)
    return command


def root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
    # `output` finds this flag by itself, so that a usage error can be JSON too.
    json: Annotated[
        bool, typer.Option("--json", expose_value=False, help="Print one JSON document.")
    ] = False,
) -> None:
    """A memory and guardrails for coding agents, kept in git."""
    if version:
        output.show({"version": __version__}, f"jouet {__version__}")
    if context.invoked_subcommand is None:
        output.show({"commands": COMMANDS}, context.get_help())


def run(args: list[str]) -> int:
    output.choose_format(args)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    app = typer.Typer(cls=LazyGroup, rich_markup_mode=None, invoke_without_command=True)
    app.callback()(root)
    group: Any = typer.main.get_command(app)
    group.offer(COMMANDS)
    try:
        code: int | None = group.main(
            args, "jouet", standalone_mode=False, help_option_names=["-h", "--help"]
        )
    except (Exception, KeyboardInterrupt) as error:
        return failures.report(error)
    return failures.report(KeyboardInterrupt()) if code == 130 else code or 0

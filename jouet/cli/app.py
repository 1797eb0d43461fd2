"""Find and run a command. A command's module is imported only when that command runs."""

from __future__ import annotations

import io
import sys
from collections.abc import Mapping
from contextlib import suppress
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from gitstate import GitStateError
from jouet import __version__
from jouet.base.caller import Caller
from jouet.cli import failures, output
from jouet.cli.commands import COMMANDS, help_screen
from jouet.store import private_store


class LazyGroup(TyperGroup):
    """Lists stand-ins that hold only a summary, and loads the one command that is chosen."""

    targets: Mapping[str, str] = {}

    def offer(self, commands: Mapping[str, str]) -> None:
        for name, summary in commands.items():
            self.add_command(TyperCommand(name, short_help=summary))

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] in self.commands:
            json_flag = next(param for param in self.params if param.name == "json")
            self.add_command(share(json_flag, load(args[0], self.targets.get(args[0]))), args[0])
        return super().resolve_command(ctx, args)


class Root(LazyGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        formatter.write(help_screen())


def load(name: str, target: str | None = None) -> Any:
    """Load the function or Typer app that `target` names, or else the command's own module."""
    identifier = name.replace("-", "_")
    path, _, attribute = (target or f"jouet.cli.{identifier}.{identifier}").rpartition(".")
    module = import_module(path)
    if table := getattr(module, "SUBCOMMANDS", None):
        group = LazyGroup(name=name, help=module.SUMMARY, rich_markup_mode=None)
        group.targets = {name: f"{path}.{target}" for name, (target, _) in table.items()}
        group.offer({name: summary for name, (_, summary) in table.items()})
        return group
    app = getattr(module, attribute) if target else getattr(module, "app", None)
    if not isinstance(app, typer.Typer):
        app = output.group()
        app.command(name)(getattr(module, attribute))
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
    if version:
        output.show({"version": __version__}, f"jouet {__version__}")
    if context.invoked_subcommand is None:
        from jouet.cli import status

        found = status.look()
        document = {
            "parts": found.parts,
            "worktrees": found.worktrees,
            "next": found.next,
            "commands": COMMANDS,
        }
        output.show(document, status.render(found))


def run(args: list[str]) -> int:
    output.choose_format(args)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    app = typer.Typer(cls=Root, rich_markup_mode=None, invoke_without_command=True)
    app.callback()(root)
    group: Any = typer.main.get_command(app)
    group.offer(COMMANDS)
    try:
        code: int | None = group.main(
            args, "jouet", standalone_mode=False, help_option_names=["-h", "--help"]
        )
    except (Exception, KeyboardInterrupt) as error:
        return failures.report(error, args)
    finally:
        _tell_of_repairs()
    return failures.report(KeyboardInterrupt()) if code == 130 else code or 0


def _tell_of_repairs() -> None:
    """Any command may have been the one that opened the repository and put something right."""
    with suppress(OSError, GitStateError):
        for news in private_store.news(Caller.this_process()):
            output.warn(f"{news.message}: `{news.fix}`")

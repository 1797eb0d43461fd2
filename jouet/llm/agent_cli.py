"""Reach a model through the user's own agent CLI, or the command that the settings name."""

from __future__ import annotations

import shlex
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from jouet import agents
from jouet.agents import Headless
from jouet.base.caller import Caller
from jouet.base.errors import Precondition
from jouet.base.own_processes import kill_group
from jouet.base.redact import redact
from jouet.base.settings import WORK_AGENT, WORK_COMMAND, WORK_MODEL, WORK_TIMEOUT_MS
from jouet.base.subprocesses import MAX_COMPLAINT, NoAnswer, NotStarted, installed, run
from jouet.llm.queue import LEASE_SECONDS

MAX_SECONDS = LEASE_SECONDS - 300  # The reply has to be recorded while the lease holds.


class Waits(Exception):
    """The one agent that may read an item can't be called."""


class Command:
    """A program that reads a prompt and prints the reply."""

    OWN_TOKENS = 0

    def __init__(self, line: str) -> None:
        try:
            self.PROGRAM, *self._arguments = shlex.split(line)
        except ValueError as error:
            raise Precondition(f"work.command is not a command line: {error}") from error
        self.ENVIRONMENT: dict[str, str] = {}

    def arguments(self, folder: Path, env: Mapping[str, str]) -> list[str]:
        return self._arguments

    def answer(self, output: str) -> tuple[str, int]:
        return output, 0


def chosen(caller: Caller, ran_by: str | None = None) -> Headless:
    """Return the program that the user chose, or else that of the agent whose words it will read.

    Work that holds no session's words goes to the first agent that is installed.
    """
    if line := caller.settings[WORK_COMMAND].strip():
        return Command(line)
    name = caller.settings[WORK_AGENT]
    clis = {agent.name: cli for agent in agents.every() if (cli := agent.headless)}
    if name in clis:
        return clis[name]
    hint = f"set work.agent to one of {', '.join(clis)}, or set work.command"
    if name:
        raise Precondition(f"work.agent is {name!r}, which is no agent", hint=hint)
    for each, cli in clis.items():
        if ran_by in (None, each) and installed(cli.PROGRAM, caller.env):
            return cli
    if ran_by is None:
        raise Precondition("no agent's CLI was found on PATH", hint=hint)
    if ran_by in clis:
        why = f"it is a {ran_by} session, and {clis[ran_by].PROGRAM} is not on PATH"
    else:
        why = "jouet can't call the agent that ran this session"
    raise Waits(f"{why}; set work.agent to send it to another agent")


def outage_name(caller: Caller, cli: Headless) -> str:
    """A program that the user chose serves every item, so its outage is that of them all."""
    is_choice = caller.settings[WORK_COMMAND].strip() or caller.settings[WORK_AGENT]
    return "" if is_choice else cli.PROGRAM


def ask(caller: Caller, cli: Headless, prompt: str) -> tuple[str, int]:
    """The reply and the tokens used, as `Headless.answer` gives them."""
    sessions = agents.session_variables()
    env = {name: value for name, value in caller.env.items() if name not in sessions}
    env |= cli.ENVIRONMENT | {"JOUET_HOOKS": "0"}
    if not installed(cli.PROGRAM, env):
        raise NotStarted(f"{cli.PROGRAM} is not installed, or not on PATH")
    seconds = min(caller.settings[WORK_TIMEOUT_MS] / 1000, MAX_SECONDS)
    with TemporaryDirectory(prefix="jouet-work-", ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch, "jouet-work")
        folder.mkdir()
        env["PWD"] = str(folder)
        argv = [cli.PROGRAM, *cli.arguments(folder, env)]
        if (model := caller.settings[WORK_MODEL].strip()) and not isinstance(cli, Command):
            argv.append(f"--model={model}")
        given = prompt.encode(errors="replace")
        code, *outputs = run(
            argv, cwd=folder, env=env, seconds=seconds, stdin=given, end_group=kill_group
        )
    out, err = (each.whole(cli.PROGRAM).decode("utf-8-sig", errors="replace") for each in outputs)
    if code:
        raise NoAnswer(f"{cli.PROGRAM} exited {code}{_complaint(cli, out, err)}")
    try:
        return cli.answer(out)
    except (msgspec.DecodeError, RecursionError) as error:
        raise NoAnswer(f"{cli.PROGRAM} printed unexpected output: {error}") from error


def _complaint(cli: Headless, out: str, err: str) -> str:
    """Some programs give the cause in place of the reply, and the rest at the end of a stream."""
    said = ""
    with suppress(msgspec.DecodeError, RecursionError):
        said, _ = cli.answer(out)
    said = " ".join(redact(f"{err} {said or out}").split())
    if len(said) > MAX_COMPLAINT:
        said = f"…{said[-MAX_COMPLAINT:]}"
    return said and f": {said}"

"""Load an agent's description from `hooks/NAME/agent.json`. Each field is explained here."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from jouet.agents.events import KINDS, Kind, Tool
from jouet.base.places import Places

Env = Mapping[str, str]

# A wheel has the `hooks` folder inside the package, and a source tree has it beside the package.
DATA = os.path.join(os.path.dirname(os.path.dirname(__file__)), "hooks")
if not os.path.isdir(DATA):
    DATA = os.path.join(os.path.dirname(DATA), os.pardir, "hooks")

WORDS_BEFORE_ARGUMENTS = 3
"""An interpreter, one option of its own, and the program."""


class Hook(NamedTuple):
    event: str
    """The agent's own name for the event."""
    kind: Kind
    timeout: int
    matcher: str | None = None


class Description:
    """This is a plain class, because a tuple with so many fields costs each hook a millisecond."""

    name: str
    """The name of its folder in `hooks/`, which is also its name on jouet's command line."""
    title: str
    program: str
    """The command that starts a session."""
    folder_name: str
    """The folder with its settings, both in the home folder and in a project."""
    rank: int = 100
    """Agents are listed, and tried for background work, by rank and then by name."""

    # How to recognize it.
    editor: str | None = None
    """The command of an editor that has the agent inside it."""
    program_aliases: Sequence[str] = ()
    """Other names of `program`. jouet never runs one, since it may be another maker's too."""
    session_variables: Sequence[str] = ()
    """The variables in which it gives a command the session's id, the surest first."""
    unattended_arguments: Sequence[str] = ()
    """Any of these on its command line means that no person is there."""
    unattended_variables: Mapping[str, str] = {}
    """The same, for a variable whose value starts with this text."""
    unattended_if_piped: bool = False
    """The same, for a pipe or a file as its standard input."""

    resumes_with: Sequence[str] = ()
    """The arguments of `program` that resume the session whose id follows them."""

    # Where its files are.
    folder_variable: str = ""
    """A variable that names another place for the user's folder."""
    resolves_folder: bool = False
    """It follows the links in that variable's path, and files its trust in hooks by the result."""
    home_variable: str = ""
    """A variable that it takes in place of HOME."""
    instructions: str = "AGENTS.md"
    """The file at the top of a project that it reads at the start."""
    private_instructions: str | None = None
    memory_files: Sequence[str] = ()
    """The files in the user's folder that it remembers in every project."""
    other_skills_folder: str | None = None
    """Where it also finds skills, in the home folder and in a project."""
    warns_of_same_skill: bool = False
    """It complains at every start if it finds two skills of one name."""

    # How setup registers hooks.
    hooks: Sequence[Hook] = ()
    hooks_file: str = "settings.json"
    private_hooks_file: str | None = None
    """A project's file that stays out of version control, if the agent reads one."""
    shares_project_hooks: bool = False
    """All worktrees of a repository run the project hooks of the main one."""
    groups_hooks: bool = True
    """Each event has a list of groups, and each group a list of hooks."""
    required_fields: Mapping[str, Any] = {}
    """Top-level fields without which the agent ignores the file."""
    allows_comments: bool = False
    timeout_units: int = 1
    """How many of the units in which it takes a timeout make a second."""
    hooks_switch: str = ""
    """The setting that switches all hooks off, as the user would write it."""
    other_causes: str = "a flag or a policy of your organization may switch hooks off"
    """What else can stop hooks, which no file shows."""

    # How setup registers the MCP server.
    servers_file: str | None = None
    """The file that lists MCP servers, unless it is the one with the hooks."""
    servers_key: str = "mcpServers"
    shared_servers_file: str | None = None
    """A list of servers at the top of a project."""
    server: Mapping[str, Any] = {}
    """Our entry, in which setup fills in `command` and `args`."""
    approves_server_with: Sequence[str] = ()
    """The arguments of `program` that approve a server, if it loads none unapproved."""
    needs_server_probe: bool = False
    """Its transcripts leave out a server's tools, so jouet must ask the server for them."""

    # What its hooks are sent, and what they can do.
    hook_format: str = "common"
    """One of the cases in `Agent.format`."""
    tools: Mapping[str, Tool] = {}
    """The kind of each of its shell, read and edit tools."""
    mcp_prefix: str = "mcp__"
    call_folder_field: str | None = None
    """The field of a shell call's input that names the folder to run in."""
    context_bytes: int = 10_000
    """The most that one hook may add to the context, if the agent is to pass it on whole."""
    sandboxes_commands: bool = False
    """By default its shell commands can't write the git dir or reach the network."""
    may_skip_prompt_hook: bool = False
    """Some of its modes fire no hook for a prompt, which is then read from the transcript."""
    transcripts_lack_results: bool = False
    """So the hooks keep how each shell command ended, for learning."""
    warns_before_a_call: bool = False
    """If not, a warning is held until the call has ended."""
    shows_notices: bool = False
    """If not, the model is asked to pass a notice on."""
    asks_in_modes: Sequence[str] = ()
    """The permission modes in which a hook's question is sure to be put to a person, or refused."""
    replaces_input: bool = False
    """A hook can change a call's input without also approving the call."""
    replaces_output: bool = False
    """A hook can change a call's output without making the call look failed."""

    def __init__(self, name: str, fields: Mapping[str, Any]) -> None:
        if unknown := fields.keys() - Description.__annotations__.keys():
            raise ValueError(f"{data_file(name)} has an unknown field: {min(unknown)}")
        vars(self).update(fields, name=name)

    @property
    def programs(self) -> list[str]:
        return [self.program, self.editor] if self.editor else [self.program]

    def folder(self, env: Env) -> Path:
        """Return the user's own folder of settings and transcripts."""
        if chosen := env.get(self.folder_variable):
            return Path(chosen).resolve() if self.resolves_folder else Path(chosen).absolute()
        return Path(env.get(self.home_variable) or Places.of(env).home, self.folder_name).absolute()

    def hook(self, kind: Kind) -> Hook | None:
        return next((hook for hook in self.hooks if hook.kind == kind), None)

    def kind_of(self, event: str) -> Kind | None:
        """`event` is one of `KINDS`, or the agent's own name for one."""
        if event in KINDS:
            return event
        return next((hook.kind for hook in self.hooks if hook.event == event), None)

    def is_unattended(self, env: Env, pid: int) -> bool:
        """No payload says whether a person is there, so this goes by how the agent was started."""
        starts = self.unattended_variables.items()
        if env.get("CI") or any(env.get(name, "").startswith(start) for name, start in starts):
            return True
        found, arguments = _process_of((self.program, *self.program_aliases), pid)
        if found and self.unattended_if_piped and _is_piped(found):
            return True
        return any(word.partition("=")[0] in self.unattended_arguments for word in arguments)


def data_file(name: str) -> str:
    return f"{DATA}/{name}/agent.json"


@cache
def described() -> tuple[str, ...]:
    """List the agents that have a description, by name, without reading any."""
    return tuple(name for name in sorted(os.listdir(DATA)) if os.path.isfile(data_file(name)))


@cache
def describe(name: str) -> Description:
    with open(data_file(name), "rb") as file:
        fields = json.load(file)
    return Description(name, fields | {"hooks": [Hook(**row) for row in fields.get("hooks", ())]})


def _is_piped(pid: int) -> bool:
    """Only Linux shows another process's standard input."""
    stdin = Path(f"/proc/{pid}/fd/0")
    with suppress(OSError):
        return stdin.is_fifo() or stdin.is_file()
    return False


def _process_of(programs: Sequence[str], pid: int) -> tuple[int | None, Sequence[str]]:
    """Return the id and arguments of the nearest process above `pid` that runs one of these."""
    import psutil

    with suppress(psutil.Error):
        process = psutil.Process(pid)
        for above in (process, *process.parents()):
            argv = above.cmdline()
            for at, word in enumerate(argv[:WORDS_BEFORE_ARGUMENTS], 1):
                if Path(word).name.removesuffix(".js") in programs:
                    return above.pid, argv[at:]
    return None, ()

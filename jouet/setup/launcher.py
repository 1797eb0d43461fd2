"""Write the launcher, a shell script at a stable path, and the commands that call it.

Agents' settings and git's hooks name the launcher, and only the launcher names an install. So
nothing else has to change when jouet moves. Every command imports this module, so it loads little.
"""

from __future__ import annotations

import json
import os
import re
import shlex
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from jouet import agents
from jouet.agents.events import Event, Kind, Reply
from jouet.base import files
from jouet.base.caller import Caller
from jouet.base.errors import Precondition
from jouet.base.places import Places

TEMPLATE = Path(__file__).with_suffix(".sh")
NAMED_INSTALL = re.compile(r"(?s)\npython=(.+?)\npackage=(.+?)\nexport ")
OWN = "--own"
"""Ends the command of a user's own hook. Without it, a hook yields to the user's own."""
VARIABLE = "JOUET_LAUNCHER"
IN_DATA_HOME = "/jouet/bin"
# Gemini CLI fills in `$NAME` and `${NAME:-…}` itself, unquoted. It leaves these forms to the shell.
ON_PATH = f"PATH=${{XDG_DATA_HOME-$HOME/.local/share}}{IN_DATA_HOME}:${{PATH-}}"
"""Before a command that a team commits, this puts each member's own launcher on PATH."""
HARMLESS = "2>/dev/null || true"

GONE = (
    "jouet: the install in {where} is gone or can't start, so no rule guards this session."
    " Install jouet again and run `jouet setup`, or `jouet setup --uninstall` to remove its hooks."
    " To switch them off without it, run `cp /dev/null {launcher}`."
)
MISSING = (
    "jouet: the launcher that its hooks run is missing, so no rule guards this session."
    " `jouet setup` puts it back, and `jouet setup --uninstall` removes the hooks."
)


class Install(NamedTuple):
    """One copy of jouet: the Python that runs it, and the folder of its package."""

    python: str
    package: str

    def is_this_one(self) -> bool:
        """An environment's Python has several names, all in one folder."""
        folders = (os.path.dirname(python) for python in (self.python, THIS_INSTALL.python))
        return len(set(map(os.path.realpath, folders))) == 1

    @property
    def files(self) -> tuple[str, str]:
        return self.python, f"{self.package}/hook/client.py"

    @property
    def hook_client(self) -> str:
        """Name the client that passes hooks to the worker. The native one needed a compiler."""
        return "native" if os.access(f"{self.package}/hook/native-client", os.X_OK) else "python"

    def is_another_one(self) -> bool:
        """Whether it is a second install that is still there, whose hooks are not ours to take."""
        return not self.is_this_one() and all(map(os.path.exists, self.files))


THIS_INSTALL = Install(sys.executable, str(Path(__file__).parents[1]))


def path(caller: Caller) -> Path:
    """In a hook it is the one that was run, because an agent may lack the user's XDG variables."""
    return Path(caller.env.get(VARIABLE) or caller.places.data / "bin/jouet").absolute()


def told_folder(places: Places) -> Path:
    """It has a file for each notice that a session has been given."""
    return places.state / "told"


def command(launcher: Path, agent: str, kind: Kind) -> str:
    """The command of a user's own hook. It suits any shell, and always exits 0."""
    call = shlex.join([str(launcher), "hook", agent, kind, OWN])
    if kind != "session-start" or not (reply := _reply(agent, kind, MISSING)):
        return f"{call} {HARMLESS}"
    # The launcher never fails, so this is reached only if it can't be run. A compaction starts the
    # same session again.
    return f'{call} 2>/dev/null || grep -qs \'"source": *"compact"\' || echo {shlex.quote(reply)}'


def portable(agent: str, kind: Kind) -> str:
    """A command that names no path of this machine, and is silent on one without jouet."""
    return f"sh -c '{ON_PATH} jouet hook {agent} {kind}' {HARMLESS}"


def named_directly(command: str) -> Install | None:
    """The install in a hook's command, if that is just as setup wrote it before the launcher."""
    with suppress(ValueError):
        python, _, client, agent, kind = shlex.split(command)[:5]
        if command == f"{shlex.join([python, '-EPS', client, agent, kind])} {HARMLESS}":
            return Install(python, client.removesuffix("/hook/client.py"))
    return None


def install_in(launcher: Path) -> Install | None:
    """The install that a launcher runs. None if the file is missing, or is no launcher."""
    with suppress(OSError, ValueError, Precondition):
        text = os.fsdecode(files.read_bytes(launcher) or b"")
        if found := NAMED_INSTALL.search(text):
            return Install(*(shlex.split(word)[0] for word in found.groups()))
    return None


def text(caller: Caller, launcher: Path) -> str:
    """The launcher for this install."""
    named = install_in(launcher)
    python = THIS_INSTALL.python
    if named and named.is_this_one() and os.path.exists(named.python):
        python = named.python  # Or `python` and `python3` would each rewrite the other's launcher.
    gone = GONE.format(where=sys.prefix, launcher=shlex.quote(str(launcher)))
    replies = (
        f"{agent.name}:{kind}) reply={shlex.quote(_reply(agent.name, kind, gone))} ;;"
        for agent in agents.every()
        for kind in agent.format.notice_kinds
    )
    values = {
        "PYTHON": shlex.quote(python),
        "PACKAGE": shlex.quote(THIS_INSTALL.package),
        "TOLD": shlex.quote(str(told_folder(caller.places))),
        "GONE": shlex.quote(gone),
        "REPLIES": "\n".join(replies),
    }
    return re.sub(r"@([A-Z]+)@", lambda name: values[name[1]], TEMPLATE.read_text("utf-8"))


def write(caller: Caller, launcher: Path) -> None:
    """Point a launcher at this install."""
    wanted = os.fsencode(text(caller, launcher))
    if files.read_bytes(launcher) != wanted:
        files.replace(launcher, wanted)
        launcher.chmod(launcher.stat().st_mode | 0o111)


def _reply(agent: str, kind: Kind, notice: str) -> str:
    answer = agents.get(agent).format.answer(Event(kind), Reply(notice=notice), {})
    return json.dumps(answer) if answer else ""

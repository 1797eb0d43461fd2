"""Compress an output, and keep the whole of it for a week."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from jouet.base import files, socket_servers
from jouet.base.caller import Caller
from jouet.base.errors import NotFound
from jouet.base.redact import redact
from jouet.base.settings import CHECKS_OUTPUT, COMPRESS
from jouet.context.compression import levels, sizes
from jouet.shell.model import Command

KEPT_SECONDS = 7 * 86400
ID = re.compile(r"[0-9a-f]{8}")
CUT = "[jouet left out {what}. `jouet full-output {id}` prints all of it.]\n"


def of_command(caller: Caller, commands: Sequence[Command], output: str) -> str:
    """Compress at the level that the user chose for such commands, if they chose one."""
    from jouet.sessions import call_categories

    # What jouet prints is compressed already, or was asked for whole.
    if any(
        "jouet" in (one.program, *(each.words[0] for each in one.launchers)) for one in commands
    ):
        return output
    kind = call_categories.of_commands(commands)
    level = caller.settings[COMPRESS[kind]] if kind in COMPRESS else "off"
    if level == "off":
        return output
    # A line that also prints a file or a diff has output which is no report.
    others = {call_categories.of_commands([one]) for one in commands}
    is_report = any(map(call_categories.checks, commands)) and others <= {CHECKS_OUTPUT, "other"}
    return compressed(caller, kind, level if is_report else "light", output)


def compressed(caller: Caller, kind: str, level: str, output: str) -> str:
    """Nothing is left out unless the whole output could be stored, and that makes it shorter."""
    shorter = levels.compress(output, "light").text
    cut = levels.compress(output, level)
    is_shorter = cut.left_out and len(cut.text) + len(cut.left_out) + len(CUT) < len(shorter)
    if is_shorter and (id := _store(caller, output)):
        shorter = cut.text + CUT.format(what=cut.left_out, id=id)
    sizes.record(caller, kind, level, len(output), len(shorter))
    return shorter


def whole(caller: Caller, id: str) -> str:
    for folder in _folders(caller) if ID.fullmatch(id) else ():
        with suppress(FileNotFoundError, NotADirectoryError):
            if socket_servers.is_private(str(folder)):
                return (folder / id).read_bytes().decode(errors="replace")
    raise NotFound(f"there is no output {id}", hint="outputs are kept for a week")


def _store(caller: Caller, output: str) -> str | None:
    id, data = os.urandom(4).hex(), redact(output).encode(errors="replace")
    for folder in _folders(caller):
        with suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if socket_servers.is_private(str(folder)):
                files.remove_older(folder, caller.clock() - KEPT_SECONDS)
                (folder / id).write_bytes(data)
                return id
    return None


def _folders(caller: Caller) -> list[Path]:
    """A sandbox that keeps a command out of jouet's state may leave it the temporary folder."""
    temporary = Path(caller.env.get("TMPDIR") or "/tmp")
    return [caller.places.state / "outputs", temporary / f"jouet-outputs-{os.getuid()}"]

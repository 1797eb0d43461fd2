"""Find what a `git commit` would put into history that must stay out of it."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from jouet.base.caller import Caller
from jouet.base.redact import holds_token
from jouet.shell.model import Command

MOST_FILES = 200
MOST_BYTES = 1 << 18
MOST_DIFF_BYTES = 1 << 22
SECONDS = 5
ENV_FILE = r"(?:.*/)?\.env(?:\.(?:local|prod\w*|staging|dev\w*)(?:\.local)?)?"
MADE_UP = r"(?i)test|spec|fixture|example|sample|mock"


def paths(commit: Command, line: Sequence[Command], caller: Caller) -> list[str]:
    """List the new `.env` files, and the files to which a token or a private key is added."""
    adds = [c for c in line if c.program == "git" and c.subcommands in (("add",), ("stage",))]
    named = [word for add in adds for word in add.args or (":/",)]
    takes_all = any(flag.name in ("-a", "--all") for flag in commit.flags)
    diff = ("diff", "--no-ext-diff", "--no-textconv", "--no-color", "--no-prefix", "-U0")
    added = dict(_added(_git(caller, *diff, "--cached")))
    if unstaged := [":/"] * takes_all + [*named, *commit.args]:
        for path, text in _added(_git(caller, *diff, "--", *unstaged)):
            added[path] = added.get(path, "") + text
    others = ("ls-files", "-z", "--others", "--exclude-standard", "--", *named)
    for path in _git(caller, *others).split("\0")[:-1][:MOST_FILES] if named else ():
        added[path] = "/dev/null\n" + _start_of(caller.cwd / path)
    return [
        path
        for path, text in added.items()
        if (holds_token(text) and not re.search(MADE_UP, path))
        or (".env" in path and "/dev/null" in text and re.fullmatch(ENV_FILE, path))
    ]


def _added(diff: str) -> Iterator[tuple[str, str]]:
    """Yield each file's new lines, after its old name, which is /dev/null if it is new."""
    for section in diff.split("\n--- ")[1:]:
        old, _, rest = section.partition("\n+++ ")
        path, _, body = rest.partition("\n")
        lines = (row[1:] for row in body.split("\n") if row.startswith("+"))
        yield path.strip('"\t'), "\n".join([old, *lines])


def _start_of(path: Path) -> str:
    with suppress(OSError):
        if path.is_file() and not path.is_symlink():
            with path.open("rb") as file:
                return file.read(MOST_BYTES).decode(errors="replace")
    return ""


def _git(caller: Caller, *arguments: str) -> str:
    env = {**caller.env, "GIT_OPTIONAL_LOCKS": "0"}
    done = subprocess.run(
        ["git", *arguments], cwd=caller.cwd, env=env, capture_output=True, timeout=SECONDS
    )
    return os.fsdecode(done.stdout[:MOST_DIFF_BYTES])

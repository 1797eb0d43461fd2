"""The names by which this user, machine and their repositories could be known."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

from jouet import ledger, tools
from jouet.caller import Caller
from jouet.config_repo import login
from jouet.wind import track_record

GIT_SECONDS = 5
KEYS = r"^(user\.(name|email)|github\.user|remote\..*\.(push)?url)$"
REMOTE = re.compile(r"(?:[\w+]+://)?(?:[^/]*@)?(?P<host>[\w.-]+):?\d*[:/](?P<path>.+?)/?")
# These identify nobody, and a post would be hard to read without them.
PUBLIC = {"", "jouet", "wind", "git", "github.com"}


def known(caller: Caller, author: str) -> dict[str, str]:
    """Each name, in lower case, and what it is a name of."""
    found = {name.lower(): kind for kind, name in _names(caller, author)}
    return {name: kind for name, kind in found.items() if name not in PUBLIC and len(name) > 1}


def _names(caller: Caller, author: str) -> Iterator[tuple[str, str]]:
    folders = {Path(call.repository) for call in track_record.window(caller) if call.repository}
    if worktree := caller.worktree:
        folders |= {worktree.root, Path(ledger.repository_of(worktree))}
    yield from (("repo", folder.name.removesuffix(".git")) for folder in folders)
    for folder in filter(os.path.isdir, sorted({caller.cwd, *folders})):
        yield from _configured(caller, folder)
    for machine in (os.uname().nodename, caller.env.get("HOSTNAME", "")):
        yield from (("host", machine), ("host", machine.partition(".")[0]))
    variables = ("USER", "LOGNAME", "GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME")
    for person in (author, login(caller), *(caller.env.get(name, "") for name in variables)):
        yield from _person(person)


def _configured(caller: Caller, folder: Path) -> Iterator[tuple[str, str]]:
    argv = ["git", "config", "-z", "--get-regexp", KEYS]
    try:
        said = tools.ask(argv, cwd=folder, env=caller.env, seconds=GIT_SECONDS)
    except tools.Refused:  # None of the keys is set.
        return
    for entry in said.decode(errors="replace").split("\0"):
        key, _, value = entry.partition("\n")
        if not key.startswith("remote."):
            yield from _person(value.partition("@")[0])
        elif remote := REMOTE.fullmatch(value):
            yield "host", remote["host"]
            yield from (("repo", part) for part in remote["path"].removesuffix(".git").split("/"))


def _person(name: str) -> Iterator[tuple[str, str]]:
    yield from (("user", part) for part in (name.strip(), *name.split()))

"""The names by which this user, machine and their repositories could be known."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

from jouet import ledger, tools
from jouet.caller import Caller
from jouet.config_repo import login
from jouet.places import Worktree
from jouet.share.idea import Idea
from jouet.wind import track_record

GIT_SECONDS = 5
KEYS = r"^(user\.(name|email)|github\.user|remote\..*\.(push)?url)$"
REMOTE = re.compile(r"(?:[\w+]+://)?(?:[^/]*@)?(?P<host>[\w.-]+):?\d*[:/](?P<path>.+?)/?")
# These identify nobody, and a post would be hard to read without them.
PUBLIC = {"", "jouet", "wind", "git", "github.com"}
MAIL_PROVIDERS = {
    "example",
    "github",
    "gitlab",
    "gmail",
    "hotmail",
    "icloud",
    "live",
    "mail",
    "me",
    "outlook",
}
# The label before the suffix, as in `eng.acme.com` and `acme.co.uk`.
ORGANIZATION = re.compile(r"([\w-]+)(?:\.(?:ac|com?|edu|gov|net|org))?\.\w+$")


def known(caller: Caller, idea: Idea) -> dict[str, str]:
    """Each name, in lower case, and what it is a name of."""
    found = {name.lower(): kind for kind, name in _names(caller, idea)}
    return {name: kind for name, kind in found.items() if name not in PUBLIC and len(name) > 1}


def _names(caller: Caller, idea: Idea) -> Iterator[tuple[str, str]]:
    folders = {Path(call.repository) for call in track_record.window(caller) if call.repository}
    worktrees = [caller.worktree]
    if idea.project:
        folders.add(Path(idea.project))
        worktrees.append(Worktree.around(Path(idea.project)))
    for worktree in filter(None, worktrees):
        folders |= {worktree.root, Path(ledger.repository_of(worktree))}
    yield from (("repo", folder.name.removesuffix(".git")) for folder in folders)
    for folder in filter(os.path.isdir, sorted({caller.cwd, *folders})):
        yield from _configured(caller, folder)
    for machine in (os.uname().nodename, caller.env.get("HOSTNAME", "")):
        yield from (("host", machine), ("host", machine.partition(".")[0]))
    variables = ("USER", "LOGNAME", "GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME")
    for person in (idea.author, login(caller), *(caller.env.get(name, "") for name in variables)):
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
            yield from _person(value)
        elif remote := REMOTE.fullmatch(value):
            yield "host", remote["host"]
            yield from (("repo", part) for part in remote["path"].removesuffix(".git").split("/"))


def _person(name_or_email: str) -> Iterator[tuple[str, str]]:
    name, _, domain = name_or_email.lower().partition("@")
    if (match := ORGANIZATION.search(domain)) and match[1] not in MAIL_PROVIDERS:
        yield "host", match[1]
    yield from (("user", part) for part in (name.strip(), *name.split()))

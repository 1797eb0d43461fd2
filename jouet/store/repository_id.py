"""Name a repository so that all its clones agree, however they spell its URL."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from urllib.parse import unquote

import gitstate
from jouet.base import subprocesses
from jouet.base.caller import Caller
from jouet.base.errors import Precondition
from jouet.base.redact.patterns import hide
from jouet.store.checkout import Checkout

READABLE_LENGTH = 80
DIGEST_LENGTH = 8

_HOST = r"(?:[^/]*@)?(?P<host>\[[^\]/]+\]|\w[\w.-]*)"
URL = rf"(?:\w+::)?(?!file:)(?P<scheme>[a-z+]+)://{_HOST}(?::\d*)?(?P<path>/[^?#]*).*"
SCP = rf"(?P<scheme>){_HOST}:(?!:|//)(?P<path>.+)"
# Hosts offer these as other doors to the same repositories.
SIDE_DOOR = r"\A(?:www|ssh|altssh)\.(?=.+\.)"


def of(checkout: Checkout) -> str:
    """Named after where it was cloned from, through any clones on this disk."""
    chain: list[gitstate.Repository] = [checkout.repository]
    while url := _origin(chain[-1]):
        if address := _address(url, checkout.caller):
            return _spell(address, address)
        if "::" in url:  # A remote helper's address may hold anything, credentials too.
            break
        path = _path(url, chain[-1], checkout.caller)
        source = _repository_at(path, checkout.caller)
        if source is None:
            return _by_path(path)
        if any(source.common_dir == seen.common_dir for seen in chain):
            break
        chain.append(source)
    # A bare repository made with `clone --bare` points back at a clone, but it is the hub.
    hub = next(filter(_is_bare, chain), None)
    return _by_path(hub.common_dir) if hub else _by_history(chain)


def remote_names(repository: gitstate.Repository) -> list[str]:
    """In the order they were added, so the one that was cloned from comes first."""
    keys = _ask(repository, "config", "--name-only", "--get-regexp", r"^remote\..*\.url$")
    return [key.removeprefix("remote.").removesuffix(".url") for key in keys.splitlines()]


def _origin(repository: gitstate.Repository) -> str | None:
    names = remote_names(repository)
    if not names:
        return None
    name = "origin" if "origin" in names else names[0]
    written = _ask(repository, "config", "--get-all", f"remote.{name}.url").partition("\n")[0]
    # `insteadOf` expands a shorthand, but it may also send a whole URL to one machine's mirror.
    whole = (parts := _parts(written)) and "." in parts["host"]
    return written if whole else _ask(repository, "remote", "get-url", "--", name)


def _parts(url: str) -> re.Match[str] | None:
    return re.fullmatch(URL, url, re.IGNORECASE) or re.fullmatch(SCP, url)


def _address(url: str, caller: Caller) -> str | None:
    """`host/path`, with no user, port or query. None for a URL that names no host."""
    parts = _parts(url)
    if parts is None:
        return None
    host = parts["host"]
    if "ssh" in (parts["scheme"] or "ssh"):
        host = subprocesses.host_behind(host, caller)
    steps = [step for step in unquote(parts["path"]).split("/") if step not in ("", ".", "~")]
    return _plain("/".join([re.sub(SIDE_DOOR, "", host.lower()), *steps]).lower())


def _path(url: str, repository: gitstate.Repository, caller: Caller) -> Path:
    if url.startswith("file://"):
        url = "/" + unquote(url.removeprefix("file://").partition("/")[2])
    elif url.startswith("~/"):
        url = str(caller.places.home / url[2:])
    common = repository.common_dir
    return Path(os.path.realpath((common.parent if common.name == ".git" else common) / url))


def _repository_at(path: Path, caller: Caller) -> gitstate.Repository | None:
    for candidate in (path, Path(os.path.realpath(f"{path}.git"))):
        with suppress(gitstate.NotARepository):
            found = gitstate.Repository.find(candidate, caller.env)
            if candidate in (found.worktree, found.git_dir):
                return found
    return None


def _is_bare(repository: gitstate.Repository) -> bool:
    return _ask(repository, "config", "--bool", "core.bare") == "true"


def _by_path(path: Path) -> str:
    place = _plain(str(path))
    return _spell(f"local-{Path(place).name}", place)


def _by_history(chain: list[gitstate.Repository]) -> str:
    for root in _first_commits(chain):
        return f"first-commit-{root[:12]}"
    raise Precondition(
        "this repository has no remote and no first commit to be named after",
        hint="name it with `jouet sync enable --id ID`",
    )


def _first_commits(chain: list[gitstate.Repository]) -> Iterator[str]:
    for repository in reversed(chain):
        if _ask(repository, "rev-parse", "--is-shallow-repository") == "false":
            # Worktrees differ in HEAD, so this asks for that of the main one.
            args = ("rev-list", "--first-parent", "--max-parents=0", "main-worktree/HEAD", "--")
            yield from _ask(repository, *args).split()


def _plain(address: str) -> str:
    return address.removesuffix(".git").rstrip("/")


def _spell(name: str, exactly: str) -> str:
    """The digest tells apart what reads alike, such as `a/b-c` and `a-b/c`."""
    words = re.findall(r"[a-z0-9]+(?:\.[a-z0-9]+)*", hide(name).lower()[-READABLE_LENGTH:])
    return "-".join([*words, sha256(os.fsencode(exactly)).hexdigest()[:DIGEST_LENGTH]])


def _ask(repository: gitstate.Repository, *args: str) -> str:
    done = repository.attempt(*args)
    return "" if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")

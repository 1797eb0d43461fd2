"""Sync the personal repository, which carries rules, routines and settings."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Mapping

from msgspec.structs import replace

import gitstate
from gitstate.repository import ALWAYS, REDIRECTING
from jouet.base import errors, files
from jouet.base.caller import Caller
from jouet.base.records import Record
from jouet.base.settings import SYNC_TIMEOUT_MS
from jouet.store.config_repo import ConfigRepo
from jouet.store.config_repo.sync_state import Standing

URL_FILE = "personal-remote"  # In the data folder.
NOT_A_PATH = re.compile(r"[^/]*:")  # As git reads it: a colon before any slash.
MAX_ATTEMPTS = 40
MAX_PAUSE_SECONDS = 1.0


class ConfigReport(Record, frozen=True):
    pulled: tuple[str, ...] = ()
    pushed: tuple[str, ...] = ()
    conflicts: tuple[str, ...] = ()
    """Paths in the config folder, as are `pulled` and `pushed`. The rest are whole lines."""
    refused: tuple[str, ...] = ()
    withheld: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    """What is wrong with the rules and settings that arrived."""
    removed: tuple[str, ...] = ()
    """Those of `pulled` and `pushed` whose change is their removal."""


def url(caller: Caller) -> str | None:
    """Where the personal repository is. It may hold credentials, so redact it before showing it."""
    try:
        return os.fsdecode((caller.places.data / URL_FILE).read_bytes()).rstrip("\n") or None
    except FileNotFoundError:
        return None


def absolute(caller: Caller, url: str) -> str:
    if not url.strip() or url.startswith("-") or not url.isprintable():
        raise errors.Usage("that is not the URL or path of a git repository")
    if url.startswith("~/"):
        return str(caller.places.home / url[2:])
    return url if NOT_A_PATH.match(url) else str((caller.cwd / url).resolve())


def join(caller: Caller, url: str, *, prompts: bool) -> ConfigReport:
    """Merge with the repository at `url`, and remember it if that works."""
    url = absolute(caller, url)
    there = _remote(caller, url, prompts)
    report = exchange(caller, there, there.refs())
    file = caller.places.data / URL_FILE
    file.touch(mode=0o600)
    files.replace(file, os.fsencode(url) + b"\n")
    return report


def remote(caller: Caller, *, prompts: bool) -> gitstate.Remote:
    if not (found := url(caller)):
        hint = "`jouet sync init URL` joins one"
        raise errors.Precondition("this machine has no personal repository", hint=hint)
    return _remote(caller, found, prompts)


def exchange(
    caller: Caller, remote: gitstate.Remote, listing: Mapping[str, str], *, dry_run: bool = False
) -> ConfigReport:
    """Carry changes both ways. The config folder is locked only between the network's turns."""
    config = ConfigRepo(caller)
    standing = Standing.read(config.git_dir)
    at_rest = standing.mark and standing.mark == config.mark()
    if at_rest and standing.seen == listing.get(_branch(remote)):
        return _report(standing)

    import random

    from jouet.sync import config_merge

    pulled: set[str] = set()
    removed: set[str] = set()
    listed_after: Standing | None = None
    for attempt in range(MAX_ATTEMPTS):
        branch = _branch(remote)
        tip = listing.get(branch)
        if tip and tip != standing.seen:
            # git's own check would refuse the whole fetch for one bad path. We name each instead.
            remote.fetch([branch], have=[standing.seen] if standing.seen else [], fsck=False)
        if done := config_merge.merge(config, tip, listed_after, dry_run=dry_run):
            pulled.update(done.pulled)
            removed |= done.removed
            if not done.to_push or remote.push({branch: done.to_push}):
                if not dry_run:
                    config_merge.settle(config, done)
                warnings = () if dry_run else config_merge.warnings(caller, pulled)
                moved = {"pulled": tuple(sorted(pulled)), "pushed": done.pushed}
                moved["removed"] = tuple(sorted(removed))
                return replace(_report(done.standing), **moved, warnings=warnings)
            time.sleep(random.uniform(0, min(MAX_PAUSE_SECONDS, 0.02 * 2**attempt)))
        listed_after = standing = Standing.read(config.git_dir)
        listing = remote.refs()
    message = f"the personal repository changed during each of {MAX_ATTEMPTS} tries"
    raise errors.Remote(message, hint="run `jouet sync` again")


def _report(standing: Standing) -> ConfigReport:
    conflicts = sorted(path for path, hold in standing.holds.items() if hold.kind == "conflict")
    return ConfigReport((), (), tuple(conflicts), standing.refused, standing.withheld)


def _branch(remote: gitstate.Remote) -> str:
    return f"refs/heads/{remote.default_branch or 'main'}"


def _remote(caller: Caller, url: str, prompts: bool) -> gitstate.Remote:
    config = ConfigRepo(caller)
    if not config.git_dir.exists():
        with config.writing():
            pass
    # We made this repository, so asking git about it would only cost two processes.
    env = {name: value for name, value in caller.env.items() if name not in REDIRECTING}
    env |= ALWAYS | {"GIT_DIR": str(config.git_dir)}
    repository = gitstate.Repository(None, config.git_dir, config.git_dir, "sha1", env)
    timeout = caller.settings[SYNC_TIMEOUT_MS] / 1000
    return gitstate.Remote(repository, url, timeout=timeout, prompts=prompts)

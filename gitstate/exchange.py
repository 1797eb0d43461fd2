"""Running a git that talks to a remote: within a time limit, and if need be with no way to ask."""

from __future__ import annotations

import os
import signal
import subprocess
import tempfile
import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from gitstate.errors import GitFailed
from gitstate.repository import Completed, Repository

COMPLAINT_BYTES = 4096  # Set aside, so that git has room to say that the disk is full.
GRACE_SECONDS = 0.3
NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",  # Set but empty, it also hides core.askPass and SSH_ASKPASS from git.
    "SSH_ASKPASS": "false",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}


def run(
    repository: Repository,
    args: Sequence[str],
    settings: Iterable[tuple[str, str]],
    stdin: bytes,
    *,
    timeout: float,
    prompts: bool,
) -> Completed | None:
    """The finished process, or None if time ran out."""
    env = dict(repository.env)
    if not prompts:
        env |= NO_PROMPTS
        settings = [*settings, ("credential.interactive", "false")]
    # Files, because a shared ssh connection outlives git and would hold a pipe open.
    with (
        tempfile.TemporaryFile() as given,
        tempfile.TemporaryFile() as out,
        tempfile.TemporaryFile() as err,
    ):
        given.write(stdin)
        given.seek(0)
        err.write(b" " * COMPLAINT_BYTES)
        err.seek(0)
        try:
            git = subprocess.Popen(
                ["git", *args],
                cwd=repository.worktree or repository.git_dir,
                env=_configured(env, settings),
                stdin=given,
                stdout=out,
                stderr=err,
                start_new_session=not prompts,  # A new session has no terminal to ask on.
            )
        except OSError as error:
            raise GitFailed(f"can't run git: {error}") from error
        if not _finishes(git, timeout, leads_group=not prompts):
            return None
        out.seek(0)
        err.seek(0)
        return Completed(git.args, git.returncode, out.read(), err.read().rstrip(b" "))


def _configured(env: Mapping[str, str], settings: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Settings go in the environment, where `ps` doesn't show a URL's password."""
    added: dict[str, str] = {}
    for n, (key, value) in enumerate(settings, start=int(env.get("GIT_CONFIG_COUNT") or 0)):
        added |= {f"GIT_CONFIG_KEY_{n}": key, f"GIT_CONFIG_VALUE_{n}": value}
        added["GIT_CONFIG_COUNT"] = str(n + 1)
    return {**env, **added}


def _finishes(git: subprocess.Popen[bytes], timeout: float, *, leads_group: bool) -> bool:
    # `wait(timeout)` polls, and would add up to 50 ms to every exchange.
    waiter = threading.Thread(target=git.wait, daemon=True)
    waiter.start()
    try:
        waiter.join(timeout)
        return git.returncode is not None
    finally:
        if git.returncode is None:
            _end(git.pid, leads_group=leads_group)
            git.wait()


def _end(git: int, *, leads_group: bool) -> None:
    """End git and all that it started, first in a way that lets them clear up their locks."""
    import psutil

    family = []
    with suppress(psutil.Error):
        family = [leader := psutil.Process(git), *leader.children(recursive=True)]
    for how in (signal.SIGTERM, signal.SIGKILL):
        for process in family:
            with suppress(psutil.Error):
                process.send_signal(how)
        if leads_group:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(git, how)
        if how == signal.SIGTERM:
            psutil.wait_procs(family, timeout=GRACE_SECONDS)

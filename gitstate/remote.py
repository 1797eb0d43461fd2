"""List, fetch and push refs of a remote, within a deadline."""

from __future__ import annotations

import copy
import os
import re
import signal
import subprocess
import tempfile
import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property

from gitstate.disk import adding_objects
from gitstate.errors import Damaged, GitFailed, GitStateError, Unreachable
from gitstate.refs import QUIETLY
from gitstate.repository import Completed, Repository, complaint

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


TIMEOUT_SECONDS = 30.0
# We fetch and push under this name. It has the remote's address, and none of the refspecs,
# mirroring, pruning or filters that were set up for the project's own branches.
ALIAS = "gitstate-remote"
ADDRESS = ("url", "pushurl", "proxy", "proxyauthmethod", "uploadpack", "receivepack", "vcs")
FETCH = (
    *("--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-auto-gc"),
    *("--no-recurse-submodules", "--no-write-commit-graph", "--stdin"),
)
PUSH = ("--porcelain", "--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no")
# Only a failure needs these four, so they stay uncompiled.
OVERTAKEN = (
    r"\[rejected\]|cannot lock ref|failed to (update ref|lock|delete)|incorrect old value"
    r"|reference (already exists|does not exist)|but expected"
)
GONE = rb"couldn't find remote ref|not our ref|unadvertised object"
UNSOUND = rb"fsck error|error: object [0-9a-f]+: "
# The last is how an older git stumbles over an empty remote's id of another length.
OTHER_HASH = rb"hash algorithm|mismatched algorithms|unexpected capabilities\^"
USER_INFO = re.compile(r"(?<=://)[^/\s]*@")
QUERY = re.compile(r"(://[^\s?]*)\?[^\s']*")


class Remote:
    """A URL, a path, or the name of one of the repository's remotes.

    Each exchange ends within `timeout` seconds. Unless `prompts`, nothing can ask the user.
    """

    def __init__(
        self,
        repository: Repository,
        url_or_name: str,
        *,
        timeout: float = TIMEOUT_SECONDS,
        prompts: bool = False,
    ) -> None:
        self.name = without_credentials(url_or_name)
        """Fit to show."""
        if not url_or_name.isprintable() or re.match(r"-|ext::|\s*$", url_or_name, re.IGNORECASE):
            raise GitStateError(f"{self.name!r} is not the URL or name of a git remote")
        self.repository = repository
        self.timeout = timeout
        self.prompts = prompts
        self.default_branch: str | None = None
        """The branch that the remote's HEAD named at the last `refs()`, such as `main`."""
        self._given = url_or_name

    def seen_from(self, repository: Repository) -> Remote:
        """The same remote, with another view of the objects here."""
        other = copy.copy(self)
        other.repository = repository
        return other

    def refs(self) -> dict[str, str]:
        """The object that each ref names there now."""
        done = self._check(self._run("ls-remote", "--symref", ALIAS, settings=self._address))
        listing, self.default_branch = {}, None
        for line in os.fsdecode(done.stdout).split("\n"):
            value, _, ref = line.partition("\t")
            if value.startswith("ref: "):
                if ref == "HEAD":
                    self.default_branch = value.removeprefix("ref: refs/heads/")
            elif ref.startswith("refs/") and not ref.endswith("^{}"):
                listing[ref] = value
        ours = self.repository.object_format
        theirs = "sha256" if any(len(id) == 64 for id in listing.values()) else "sha1"
        if listing and theirs != ours:
            raise self._other_format()
        return listing

    def fetch(self, refs: Iterable[str], have: Iterable[str] = (), *, fsck: bool = True) -> bool:
        """Get the objects of these remote refs or commits, and move no ref. False if one has gone.

        Only the commits in `have` are offered as common ground. Ours are dated 1970, so git
        would give up among the project's before it came to them. Objects that `git fsck` would
        reject are kept out, and raise `Damaged`.
        """
        wanted = "".join(f"{ref}\n" for ref in refs)
        if not wanted:
            return True
        tips = [f"--negotiation-tip={commit}" for commit in have]
        settings = [
            *self._address,
            ("fetch.fsckObjects", str(fsck)),
            ("fetch.negotiationAlgorithm", "consecutive" if tips else "noop"),
            ("fetch.bundleURI", ""),
        ]
        with adding_objects(self.repository):
            done = self._run("fetch", *FETCH, *tips, ALIAS, settings=settings, stdin=wanted)
        if done.returncode and re.search(GONE, done.stderr):
            return False
        if done.returncode and re.search(UNSOUND, done.stderr):
            raise Damaged(without_credentials(complaint(done)))
        self._check(done)
        return True

    def push(
        self, updates: Mapping[str, str | None], *, leases: Mapping[str, str] | None = None
    ) -> bool:
        """Advance each remote ref to a commit, or delete it. False if someone else was first.

        Each ref moves or stays by itself. Only a ref in `leases` is forced, and only from the
        commit that is named there.
        """
        if not updates:
            return True
        forced = [f"--force-with-lease={ref}:{commit}" for ref, commit in (leases or {}).items()]
        specs = [f"{commit or ''}:{ref}" for ref, commit in updates.items()]
        settings = [*self._address, ("push.negotiate", "false"), ("push.useForceIfIncludes", "no")]
        done = self._run("push", *PUSH, *forced, ALIAS, *specs, settings=settings)
        rows = (line.split("\t") for line in os.fsdecode(done.stdout).split("\n"))
        refusals = [row[-1] for row in rows if row[0] == "!"]
        if refusals and all(re.search(OVERTAKEN, refusal) for refusal in refusals):
            return False
        self._check(done, *dict.fromkeys(refusals))
        return True

    @cached_property
    def _address(self) -> list[tuple[str, str]]:
        url, pushurl = f"remote.{ALIAS}.url", f"remote.{ALIAS}.pushurl"
        if self._given.startswith("/") or ":" in self._given:  # No remote has such a name.
            return [(url, self._given)]
        listed = self.repository.attempt("config", "-z", "--get-regexp", r"^remote\.").stdout
        rows = (row.partition("\n") for row in os.fsdecode(listed).split("\0"))
        names = {f"remote.{self._given}.{key}": f"remote.{ALIAS}.{key}" for key in ADDRESS}
        found = [(names[name], value) for name, _, value in rows if name in names]
        # A push builds on what was listed and fetched, so all three go to one place.
        first = dict(reversed(found))
        return list((first | {url: first.get(pushurl) or first.get(url, self._given)}).items())

    def _run(
        self, *args: str, settings: Iterable[tuple[str, str]] = (), stdin: str = ""
    ) -> Completed:
        done = run(
            self.repository,
            (*QUIETLY, "-c", "protocol.ext.allow=never", *args),
            settings,
            os.fsencode(stdin),
            timeout=self.timeout,
            prompts=self.prompts,
        )
        if done is None:
            raise Unreachable(f"{self.name} did not answer within {self.timeout:g} s")
        return done

    def _check(self, done: Completed, *reasons: str) -> Completed:
        if not done.returncode:
            return done
        if re.search(OTHER_HASH, done.stderr):
            raise self._other_format()
        said = " ".join([*reasons, complaint(done).replace(ALIAS, self.name)])
        printable = "".join(filter(str.isprintable, without_credentials(said)))
        raise Unreachable(f"can't sync with {self.name}: {printable}")

    def _other_format(self) -> GitStateError:
        ours, theirs = "SHA-1", "SHA-256"
        if self.repository.object_format == "sha256":
            ours, theirs = theirs, ours
        return GitStateError(
            f"this repository names objects by {ours} and {self.name} by {theirs}, "
            "and git can't exchange between the two"
        )


def without_credentials(text: str) -> str:
    return QUERY.sub(r"\1", USER_INFO.sub("", text))

"""Find the GitHub repositories behind a checkout's remotes, as `gh` does."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import NamedTuple

from jouet.base import subprocesses
from jouet.base.errors import Precondition
from jouet.github.hosts import HOW_TO_ADD, Host, default, known
from jouet.store.checkout import Checkout

OWNER_AND_NAME = r"(?P<owner>[\w.-]+)/(?P<name>[\w.-]+?)"
_HOST = r"(?:[^/]*@)?(?P<host>\w[\w.-]*)"
_PATH = rf"{OWNER_AND_NAME}(?:\.git)?/?"
URL = rf"(?P<scheme>[a-z+]+)://{_HOST}(?::\d*)?/{_PATH}"
SCP = rf"{_HOST}:/?{_PATH}"


@dataclass(frozen=True, slots=True)
class Project:
    """A repository on GitHub."""

    host: Host
    owner: str
    name: str

    def __str__(self) -> str:
        return f"{self.owner}/{self.name}"

    @property
    def variables(self) -> dict[str, str]:
        return {"owner": self.owner, "name": self.name}


class NoRemote(Precondition):
    """The repository is not on GitHub, so it has no pull request to report."""


class Head(NamedTuple):
    """A branch on GitHub that a local branch may have been pushed to."""

    project: Project
    branch: str
    may_be_base: bool = False
    """The local branch tracks it under another name, perhaps only because it started there."""


class Remotes:
    def __init__(self, checkout: Checkout) -> None:
        self.checkout = checkout
        self.hosts = known(checkout.caller)
        listed = self._git("config", "-z", "--get-regexp", r"^(remote|branch|push)\.")
        entries = (entry.partition("\n") for entry in listed.split("\0"))
        self.config = {key: value for key, _, value in entries}
        self.fetched: dict[str, Project] = {}
        self.pushed: dict[str, Project] = {}
        if any(key.startswith("remote.") for key in self.config):
            self._read_remotes()
        self.named = self._named_in_environment()
        if self.named and not self.fetched:
            self.fetched = self.pushed = {"origin": self.named}

    def _named_in_environment(self) -> Project | None:
        caller = self.checkout.caller
        if not (name := caller.env.get("GH_REPO", "").strip()):
            return None
        if re.fullmatch(OWNER_AND_NAME, name, re.ASCII):
            return Project(default(caller), *name.split("/"))
        if project := self.parse(name) or self.parse(f"https://{name}"):
            return project
        raise Precondition("GH_REPO is not a repository", hint="write it as [HOST/]OWNER/NAME")

    def _read_remotes(self) -> None:
        # `git remote -v` applies insteadOf. If that leads to a mirror, the URL as written counts.
        rows = re.findall(r"(?m)^(.+)\t(.+) \((fetch|push)\)", self._git("remote", "-v"))
        projects = {url: self.parse(url) for url in {url for _, url, _ in rows}}
        for name, url, use in rows:
            written = self.config.get(f"remote.{name}.url", url)
            if project := projects[url] or (written != url and self.parse(written)):
                (self.fetched if use == "fetch" else self.pushed).setdefault(name, project)
        self.fetched, self.pushed = self.pushed | self.fetched, self.fetched | self.pushed

    def parse(self, url: str) -> Project | None:
        match = re.fullmatch(URL if "://" in url else SCP, url, re.ASCII)
        if not match:
            return None
        host = self.hosts.get(match["host"].lower())
        if not host and "ssh" in match.groupdict().get("scheme", "ssh"):
            host = self.hosts.get(subprocesses.host_behind(match["host"], self.checkout.caller))
        return Project(host, match["owner"], match["name"]) if host else None

    def require(self) -> None:
        if not self.fetched:
            raise NoRemote("no GitHub remote", hint=HOW_TO_ADD)

    def bases(self) -> list[Project]:
        """Where pull requests may live, the likeliest first."""
        self.require()
        likely = (self.chosen_base(), self.fetched.get("github"), self.fetched.get("origin"))
        return list(filter(None, likely)) or list(self.fetched.values())[:1]

    def chosen_base(self) -> Project | None:
        """What `GH_REPO` names or `gh repo set-default` chose, else `upstream`, if there is one."""
        if self.named:
            return self.named
        for name, project in self.fetched.items():
            chosen = self.config.get(f"remote.{name}.gh-resolved", "")
            if chosen == "base":
                return project
            # A repository that has no remote of its own is named on another's, and shares its host.
            if match := re.fullmatch(rf"(?:[^/]+/)?{OWNER_AND_NAME}", chosen, re.ASCII):
                return Project(project.host, match["owner"], match["name"])
        return self.fetched.get("upstream")

    def current_branch(self) -> str | None:
        return self._git("symbolic-ref", "-q", "HEAD").strip().removeprefix("refs/heads/") or None

    def tracked(self, branch: str) -> tuple[Project | None, str]:
        """The project and the ref that `branch` pulls from."""
        remote = self.config.get(f"branch.{branch}.remote", "")
        return self._project(remote, self.fetched), self.config.get(f"branch.{branch}.merge", "")

    def push_target(self, branch: str | None) -> Project:
        self.require()
        same_name = self.config.get(f"branch.{branch}.merge") == f"refs/heads/{branch}"
        names = (
            self.config.get(f"branch.{branch}.pushremote"),
            self.config.get("remote.pushdefault"),
            self.config.get(f"branch.{branch}.remote") if same_name else None,
            "origin",
            "github",
            "upstream",
            *self.pushed,
        )
        projects = (self._project(name, self.pushed) for name in names if name)
        return next(filter(None, projects))

    def heads(self, branch: str) -> list[Head]:
        """The branches on GitHub that may be `branch`, the likeliest first."""
        own = Head(self.push_target(branch), branch)
        project, ref = self.tracked(branch)
        name = ref.removeprefix("refs/heads/")
        if not project or name == ref or Head(project, name) == own:
            return [own]
        # `gh pr checkout` names a fork by its URL, or puts its owner before a name that is taken.
        checked_out = self.config[f"branch.{branch}.remote"] not in self.fetched
        if checked_out or branch == f"{project.owner}/{name}":
            return [Head(project, name)]
        tracked = Head(project, name, may_be_base=name != branch)
        pushes_there = self.config.get("push.default") in ("upstream", "tracking")
        return [tracked, own] if pushes_there else [own, tracked]

    def _project(self, remote: str, named: dict[str, Project]) -> Project | None:
        return named.get(remote) or self.parse(remote)

    def _git(self, *args: str) -> str:
        return self.checkout.repository.attempt(*args).stdout.decode(errors="replace")

"""Find a checkout's GitHub repositories, the hosts that jouet may talk to, and their tokens."""

from __future__ import annotations

import ipaddress
import re
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import urlsplit

from jouet.base import subprocesses
from jouet.base.caller import Caller
from jouet.base.errors import Precondition
from jouet.base.settings import GITHUB_API_URL
from jouet.store.checkout import Checkout

PUBLIC = "github.com"
OTHER_NAMES = {"ssh.github.com": PUBLIC, "www.github.com": PUBLIC}


@dataclass(frozen=True, slots=True)
class Host:
    name: str
    endpoint: str
    configured: bool = False
    loopback: bool = False


def known(caller: Caller) -> dict[str, Host]:
    """The hosts by the names that remotes use. A remote can choose among them, never add one."""
    url = caller.settings[GITHUB_API_URL].strip()
    hosts = {PUBLIC: Host(PUBLIC, "https://api.github.com/graphql", configured=not url)}
    if url:
        host = _configured(url)
        hosts[host.name] = host
    return hosts | {other: hosts[name] for other, name in OTHER_NAMES.items()}


def _configured(url: str) -> Host:
    wrong = Precondition(
        f"{GITHUB_API_URL.variable} must be an https URL with no user name or query",
        hint="plain http is for loopback only",
    )
    try:
        parts = urlsplit(url)
        name, _ = parts.hostname or "", parts.port
    except ValueError:
        raise wrong from None
    loopback = _is_loopback(name)
    private = parts.scheme == "https" or (parts.scheme == "http" and loopback)
    if not (name and private) or "@" in parts.netloc or "\\" in url or parts.query:
        raise wrong
    path = parts.path.rstrip("/").removesuffix("/graphql").removesuffix("/v3")
    if loopback:
        name = PUBLIC
    elif name.startswith("api.") and not path:
        name = name.removeprefix("api.")
    else:
        path = path or "/api"
    endpoint = f"{parts.scheme}://{parts.netloc}{path}/graphql"
    return Host(name, endpoint, configured=True, loopback=loopback)


def _is_loopback(name: str) -> bool:
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return name == "localhost"


def token(host: Host, caller: Caller, seconds: float) -> str:
    variables = ["JOUET_GITHUB_TOKEN"] if host.configured else []
    # These two are github.com's, except in an Actions job on an Enterprise server.
    server = caller.env.get("GITHUB_SERVER_URL") or f"https://{PUBLIC}"
    if server.rstrip("/").lower() == f"https://{host.name}":
        variables += ["GH_TOKEN", "GITHUB_TOKEN"]
    for variable in variables:
        if value := caller.env.get(variable, "").strip():
            return _checked(value, variable)
    if value := _from_gh(host, caller, seconds):
        return _checked(value, "the output of `gh auth token`")
    either = f"set {variables[0]} or " if variables else ""
    raise Precondition(
        f"no GitHub token for {host.name}",
        hint=f"{either}run `gh auth login --hostname {host.name}`",
    )


def _from_gh(host: Host, caller: Caller, seconds: float) -> str:
    if not subprocesses.installed("gh", caller.env):
        return ""
    # gh would hand back these variables, which were just found to be another host's.
    env = {name: caller.env[name] for name in caller.env.keys() - {"GH_TOKEN", "GITHUB_TOKEN"}}
    argv = ["gh", "auth", "token", "--hostname", host.name]
    try:
        said = subprocesses.ask(argv, cwd=caller.cwd, env=env, seconds=round(seconds, 1))
    except subprocesses.Refused:
        return ""
    return said.decode(errors="replace").strip()


def _checked(value: str, source: str) -> str:
    # An HTTP library would quote the whole header in its complaint.
    if not re.fullmatch(r"[!-~]+", value):
        raise Precondition(f"{source} is not a token: it has spaces or unusual characters")
    return value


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
            raise Precondition(
                "no GitHub remote", hint="for GitHub Enterprise, set JOUET_GITHUB_API_URL"
            )

    def bases(self) -> list[Project]:
        """Where pull requests may live, the likeliest first."""
        self.require()
        likely = (self.chosen_base(), self.fetched.get("github"), self.fetched.get("origin"))
        return list(filter(None, likely)) or list(self.fetched.values())[:1]

    def chosen_base(self) -> Project | None:
        """What `gh repo set-default` chose, else `upstream`, if there is either."""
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

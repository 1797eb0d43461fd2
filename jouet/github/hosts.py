"""List the GitHub hosts that the user has named, and find the token for each."""

from __future__ import annotations

import ipaddress
import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from jouet.base import files, subprocesses
from jouet.base.caller import Caller
from jouet.base.errors import Precondition
from jouet.base.settings import GITHUB_API_URL

HOW_TO_ADD = "for GitHub Enterprise, run `gh auth login --hostname HOST` or set GH_HOST"
HOST_NAME = r"[a-z0-9][a-z0-9.-]*"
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
    for name in _named_for_gh(caller):
        api = f"api.{name}" if name.endswith(".ghe.com") else f"{name}/api"
        hosts.setdefault(name, Host(name, f"https://{api}/graphql"))
    if url:
        host = _configured(url)
        hosts[host.name] = host
    return hosts | {other: hosts[name] for other, name in OTHER_NAMES.items()}


def default(caller: Caller) -> Host:
    """The host of a repository that is named without one."""
    hosts = known(caller)
    named = hosts.get(caller.env.get("GH_HOST", "").lower())
    return named or next(host for host in hosts.values() if host.configured)


def _named_for_gh(caller: Caller) -> list[str]:
    """gh's own file is a YAML mapping, with one host at the start of each unindented line."""
    env = caller.env
    config = env.get("XDG_CONFIG_HOME") or caller.places.home / ".config"
    file = Path(env.get("GH_CONFIG_DIR") or Path(config, "gh"), "hosts.yml")
    text = files.read_text(file) if os.access(file, os.R_OK) else ""
    logged_in = re.findall(r"""(?m)^["']?([\w.-]+)["']?:""", text)
    of_repository = env.get("GH_REPO", "").split("://")[-1].split("/")[:-2]
    names = map(str.lower, [env.get("GH_HOST", ""), *of_repository, *logged_in])
    return [name for name in names if re.fullmatch(HOST_NAME, name)]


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
    if server.rstrip("/").lower() == f"https://{host.name}" or host.name.endswith(".ghe.com"):
        variables += ["GH_TOKEN", "GITHUB_TOKEN"]
    elif host.name != PUBLIC:
        variables += ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"]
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

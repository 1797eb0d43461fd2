"""Store whether the proxy is on, where it forwards to, and how to give the agents' files back."""

from __future__ import annotations

from contextlib import AbstractContextManager
from hashlib import sha256
from pathlib import Path

import msgspec

from jouet.agents.routes import Api
from jouet.base import files
from jouet.base.caller import Caller
from jouet.base.locks import locked
from jouet.base.proxy_files import folder
from jouet.base.records import Record
from jouet.base.settings import PROXY_ANTHROPIC_URL, PROXY_CHATGPT_URL, PROXY_OPENAI_URL
from jouet.edits.changes import Undo
from jouet.setup.proxy.process import HOST

PATIENCE_SECONDS = 5
VENDORS = {"anthropic": PROXY_ANTHROPIC_URL, "openai": PROXY_OPENAI_URL}


class Target(Record, frozen=True):
    """What the proxy does with the calls to one of its addresses."""

    api: Api
    agent: str = ""
    gateway: str = ""
    """The user's own model server, which takes the place of the vendor's."""
    notes: str = ""
    """The worktree whose code notes are added, for an agent that has no hooks."""
    vendor: str = ""
    """It is fixed when the proxy is turned on, so no session's environment can change it."""
    vendor_of_accounts: str = ""
    """Someone who has signed in with ChatGPT has another server than someone with a key."""

    @classmethod
    def of(
        cls, caller: Caller, api: Api, agent: str = "", gateway: str = "", notes: str = ""
    ) -> Target:
        of_accounts = caller.settings[PROXY_CHATGPT_URL] if api == "openai" else ""
        return cls(api, agent, gateway, notes, caller.settings[VENDORS[api]], of_accounts)

    @property
    def name(self) -> str:
        """An address never changes its meaning, since a running session may still use it."""
        return f"{self.agent or self.api}-{sha256(msgspec.json.encode(self)).hexdigest()[:8]}"

    def upstream(self, *, signed_in: bool = False) -> str:
        return (self.gateway or (signed_in and self.vendor_of_accounts) or self.vendor).rstrip("/")


class Routed(Record, frozen=True):
    """An agent whose settings name the proxy."""

    target: Target
    undo: Undo


class State(Record, frozen=True):
    port: int
    token: str
    """It is a part of every address, so only those who can read the settings can use the proxy."""
    on: bool = False
    """While it is off, the proxy changes nothing in the calls of sessions that still use it."""
    clear_inputs: bool = True
    clear_thinking: bool = True
    routed: dict[str, Routed] = msgspec.field(default_factory=dict)
    targets: dict[str, Target] = msgspec.field(default_factory=dict)
    stood_down: str = ""
    """Why it turned itself off."""

    @property
    def base(self) -> str:
        return f"http://{HOST}:{self.port}/{self.token}/"

    def url(self, target: Target) -> str:
        return self.base + target.name


def path(caller: Caller) -> Path:
    return folder(caller) / "state.json"


def load(caller: Caller) -> State | None:
    hint = "remove it, and the proxy's address from your agents' settings"
    return files.read_state(path(caller), State, hint)


def save(caller: Caller, state: State) -> State:
    files.replace(path(caller), msgspec.json.encode(state))
    return state


def changing(caller: Caller) -> AbstractContextManager[None]:
    """Keep other jouets from changing the state, or starting the process. The folder is private."""
    return locked(folder(caller) / "state.lock", PATIENCE_SECONDS)

"""Read jouet's hooks in an agent's settings, quickly enough for a hook to ask."""

from __future__ import annotations

import os
import shutil
from functools import partial
from pathlib import Path

from jouet.agents.description import Hook
from jouet.agents.events import Kind
from jouet.agents.settings import AgentSettings, Handler
from jouet.base import files
from jouet.base.caller import Caller
from jouet.base.documents import Json
from jouet.base.errors import Precondition
from jouet.base.places import Worktree
from jouet.edits.json_text import JsonText
from jouet.setup import launcher


def settings(agent: AgentSettings, path: Path) -> Json:
    """What one of the agent's files holds, or nothing if it can't be read."""
    try:
        if path.suffix == ".toml":
            return files.read_toml(path)
        return dict(
            JsonText(files.read_text(path), path, comments=agent.about.allows_comments).data
        )
    except (OSError, Precondition):
        return {}


def timeout_seconds(agent: AgentSettings, hook: Hook, worktree: Worktree | None) -> float:
    """How long the agent waits for our hook, which the user may have changed."""
    for root in (None, worktree and agent.project(worktree)):
        for handler in agent.handlers(settings(agent, agent.file(root))):
            if handler.ours and handler.event == hook.event and handler.timeout:
                return handler.timeout / agent.about.timeout_units
    return hook.timeout / agent.about.timeout_units


def answered_by_the_users_hook(caller: Caller, agent: AgentSettings, kind: Kind) -> bool:
    """A team's hook stands down where the user's own answers the same event.

    An agent runs both, since their commands differ. In doubt both answer: better twice than never.
    """
    own = _working_hooks(caller, agent, agent.file(), kind)
    if not (own and caller.worktree):
        return False
    root = agent.project(caller.worktree)
    teams = agent.handlers(settings(agent, agent.file(root)))
    if not any(f"jouet hook {agent.name} {kind}" in one.command for one in teams):
        return False  # Someone has run `jouet hook` by hand.
    return _are_switched_on(agent, agent.file(), own, root)


def answered_by_settings(caller: Caller, agent: AgentSettings, kind: Kind) -> bool:
    """Tell whether the agent's own settings, the user's or the project's, answer this event.

    If so, a plugin stands down, and so does a hook that the agent found in another's settings.
    """
    root = agent.project(caller.worktree) if caller.worktree else None
    for scope in dict.fromkeys([None, root]):
        file = agent.file(scope)
        own = _working_hooks(caller, agent, file, kind)
        if own and _are_switched_on(agent, file, own, root):
            # An agent may run a plugin in a folder where it runs no hook from settings.
            return not any(agent.blockers(caller.cwd, partial(settings, agent)))
    return False


def _working_hooks(caller: Caller, agent: AgentSettings, file: Path, kind: Kind) -> list[Handler]:
    row, name = agent.about.hook(kind), agent.name
    is_teams = file != agent.file()
    return [
        one
        for one in agent.handlers(settings(agent, file))
        if row and (one.event, one.matcher) == (row.event, row.matcher)
        if _reaches_us(one, launcher.path(caller), name, kind)
        or (is_teams and one.command == launcher.portable(name, kind) and _is_on_path(caller))
    ]


def _are_switched_on(
    agent: AgentSettings, file: Path, handlers: list[Handler], root: Path | None
) -> bool:
    if record := agent.trust:
        state = settings(agent, record.path), file, handlers
        return not (record.granted(*state) or record.disabled(*state))
    switches = (settings(agent, agent.file(scope)) for scope in dict.fromkeys([None, root]))
    return not any(agent.disabled(each, handlers) for each in switches)


def _is_on_path(caller: Caller) -> bool:
    """A team's hook doesn't look in the folder that a plugin's hook puts last on PATH."""
    folders = caller.env.get("PATH", "").rpartition(os.pathsep)[0]
    return shutil.which("jouet", path=folders) is not None


def _reaches_us(handler: Handler, path: Path, name: str, kind: Kind) -> bool:
    if handler.command == launcher.command(path, name, kind):
        return os.access(path, os.X_OK) and launcher.install_in(path) is not None
    return launcher.named_directly(handler.command) == launcher.THIS_INSTALL

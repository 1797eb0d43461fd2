"""Keep the proxy running, and compress outputs. While both are off, this imports nothing more."""

from __future__ import annotations

import os
from collections.abc import Iterator

from jouet import agents
from jouet.agents.events import Reply
from jouet.base import proxy_files
from jouet.base.caller import Caller
from jouet.base.errors import Problem
from jouet.base.settings import COMPRESS
from jouet.hook.invocation import Invocation

SHORTEST_COMPRESSED = 500


def keep_proxy_running(invocation: Invocation) -> Reply | None:
    caller, event = invocation.caller, invocation.event
    if not _was_ever_on(caller):
        return None
    from jouet.setup.proxy import supervising

    is_new = event.source in ("startup", "resume", "fork")
    stranded = supervising.supervise(caller, invocation.agent, event.session, is_new=is_new)
    return Reply(deny=stranded) if event.kind == "prompt" else None


def restart_dead_proxy(invocation: Invocation) -> None:
    """A model call follows each tool call, and no prompt comes between them."""
    caller = invocation.caller
    mark = proxy_files.session_mark(caller, invocation.agent, invocation.event.session)
    if os.path.exists(mark) and not proxy_files.is_running(caller):
        keep_proxy_running(invocation)


def leave_proxy(invocation: Invocation) -> None:
    mark = proxy_files.session_mark(invocation.caller, invocation.agent, invocation.event.session)
    if os.path.exists(mark):
        invocation.removals.append(str(mark))


def proxy_news(caller: Caller) -> Iterator[Problem]:
    if _was_ever_on(caller):
        from jouet.setup.proxy import supervising

        yield from supervising.stood_down(caller)


def compress_output(invocation: Invocation) -> Reply | None:
    caller, call, output = invocation.caller, invocation.event.call, invocation.event.output
    if not (call and call.command and output and len(output) >= SHORTEST_COMPRESSED):
        return None
    is_chosen = any(caller.settings[setting] != "off" for setting in COMPRESS.values())
    if not (is_chosen and agents.get(invocation.agent).replaces_output and invocation.line):
        return None
    from jouet.context.compression import outputs

    shorter = outputs.of_command(caller, invocation.line.commands, output)
    return None if shorter == output else Reply(output=shorter)


def _was_ever_on(caller: Caller) -> bool:
    return os.path.exists(proxy_files.folder(caller))

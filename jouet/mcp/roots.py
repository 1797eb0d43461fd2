"""Asking a client where it works, for one that starts its servers outside the repository."""

from __future__ import annotations

import os
from pathlib import Path
from urllib.parse import unquote_to_bytes, urlsplit

from mcp import MCPError, types
from mcp.server.session import ServerSession

from jouet.places import Worktree

PATIENCE_SECONDS = 5
KEY = "roots"


async def of_client(
    session: ServerSession, call: types.CallToolRequestParams
) -> Path | types.InputRequiredResult | None:
    """The first of its roots that is in a repository, or else the reply that asks for them."""
    if not session.client_capabilities or session.client_capabilities.roots is None:
        return None
    if call.input_responses is not None:
        return _in_a_repository(call.input_responses.get(KEY))
    question = types.ListRootsRequest()
    if not session.can_send_request:
        # In newer versions of the protocol, a client repeats its call with the answer.
        return types.InputRequiredResult(input_requests={KEY: question})
    try:
        answer = await session.send_request(question, types.ListRootsResult, PATIENCE_SECONDS)
    except (MCPError, ValueError):
        return None
    return _in_a_repository(answer)


def _in_a_repository(answer: object) -> Path | None:
    for root in answer.roots if isinstance(answer, types.ListRootsResult) else ():
        folder = Path(os.fsdecode(unquote_to_bytes(urlsplit(str(root.uri)).path)))
        if Worktree.around(folder):
            return folder
    return None

"""Run the MCP server in the folder where its client works.

Whatever goes wrong in a call is that call's result, and the next call is served.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TextIO, cast
from urllib.parse import unquote_to_bytes, urlsplit

import anyio
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.session import ServerSession
from mcp.server.stdio import stdio_server

from jouet import __version__
from jouet.base import hook_log
from jouet.base.caller import Caller
from jouet.base.errors import Failed, Precondition
from jouet.base.places import Worktree
from jouet.mcp.handshake import NAME, Connection
from jouet.mcp.tools import TOOLS, Tool

PATIENCE_SECONDS = 5
KEY = "roots"


async def roots_of(
    session: ServerSession, call: types.CallToolRequestParams
) -> list[Path] | types.InputRequiredResult:
    """Return the folders in which the client works now, or else the reply that asks for them."""
    if not session.client_capabilities or session.client_capabilities.roots is None:
        return []
    if call.input_responses is not None:
        return _folders(call.input_responses.get(KEY))
    question = types.ListRootsRequest()
    if not session.can_send_request:
        # In newer versions of the protocol, a client repeats its call with the answer.
        return types.InputRequiredResult(input_requests={KEY: question})
    try:
        answer = await session.send_request(question, types.ListRootsResult, PATIENCE_SECONDS)
    except (MCPError, ValueError):
        return []
    return _folders(answer)


def _folders(answer: object) -> list[Path]:
    roots = answer.roots if isinstance(answer, types.ListRootsResult) else ()
    paths = (os.fsdecode(unquote_to_bytes(urlsplit(str(root.uri)).path)) for root in roots)
    return [Path(os.path.realpath(path)) for path in paths if "\0" not in path]


def current_folder(started: Caller, roots: list[Path]) -> Path:
    """Choose where a call runs. A client may have entered another worktree since it started us."""
    worktrees = {root: found for root in roots if (found := Worktree.around(root))}
    own = Worktree.around(started.cwd)
    # Cursor starts the user's servers in the home folder, which may be a repository too.
    if own and started.cwd != started.places.home.resolve():
        for root, worktree in worktrees.items():
            if worktree.common_dir.resolve() == own.common_dir.resolve():
                return started.cwd if worktree.root == own.root else root
        if any(map(started.cwd.is_relative_to, roots)):
            return started.cwd
    return next(iter(worktrees), started.cwd)


Classify = Callable[[BaseException], Failed]
"""Puts any exception in the words that a command would use."""


def serve(started: Caller, classify: Classify, connection: Connection) -> None:
    """Serve until the client closes standard input."""

    async def run() -> None:
        server = build(started, classify)
        lines = anyio.wrap_file(cast("TextIO", connection))
        async with stdio_server(lines, lines) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(run)


def build(started: Caller, classify: Classify) -> Server[Any]:
    async def list_tools(*_: object) -> types.ListToolsResult:
        tools = [types.Tool.model_validate(tool.definition()) for tool in TOOLS]
        return types.ListToolsResult(tools=tools)

    async def call_tool(
        context: ServerRequestContext[Any], call: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        tool = _tool(call.name)
        roots = await roots_of(context.session, call)
        if isinstance(roots, types.InputRequiredResult):
            return roots
        # Settings and worktrees change while a server lives, so each call has a new caller.
        caller = started.at(current_folder(started, roots)).serve()
        try:
            # Features set timers and fork, which only the main thread may. So calls take turns.
            return _result(_run(caller, tool, call))
        except Exception as error:
            hook_log.crash(caller, error)
            failure = classify(error)
            return _result("; ".join(filter(None, [failure.message, failure.hint])), failed=True)

    return Server(NAME, version=__version__, on_list_tools=list_tools, on_call_tool=call_tool)


def _tool(name: str) -> Tool:
    """The specification makes an unknown tool an error of the protocol, and not of a call."""
    tools = {tool.name: tool for tool in TOOLS}
    if name not in tools:
        message = f"there is no such tool; choose from {', '.join(tools)}"
        raise MCPError(types.INVALID_PARAMS, message)
    return tools[name]


def _run(caller: Caller, tool: Tool, call: types.CallToolRequestParams) -> str:
    if caller.settings.errors:
        raise Precondition("; ".join(caller.settings.errors))
    return tool.call(caller, call.arguments or {})


def _result(text: str, *, failed: bool = False) -> types.CallToolResult:
    # A file's name that isn't UTF-8 would stop the SDK's writer, and the server with it.
    sendable = text.encode(errors="backslashreplace").decode()
    return types.CallToolResult(content=[types.TextContent(text=sendable)], is_error=failed)

"""Run the MCP server in the folder where its client works.

Whatever goes wrong in a call is that call's result, and the next call is served.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any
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
from jouet.mcp.tools import TOOLS, Tool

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


Classify = Callable[[BaseException], Failed]
"""Puts any exception in the words that a command would use."""


def serve(started: Caller, classify: Classify) -> None:
    """Returns when the client closes standard input."""

    async def run() -> None:
        server = build(started, classify)
        # Meanwhile the SDK points standard output at standard error, for child processes too.
        async with stdio_server() as (incoming, outgoing):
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
        caller = started.at(started.cwd)  # Settings and worktrees change while a server lives.
        # Cursor starts the user's servers in the home folder, which may be a repository too.
        if not caller.worktree or caller.cwd == caller.places.home.resolve():
            root = await of_client(context.session, call)
            if isinstance(root, types.InputRequiredResult):
                return root
            caller = caller.at(root or caller.cwd)
        caller.serve()
        try:
            # Features set timers and fork, which only the main thread may. So calls take turns.
            return _result(_run(caller, tool, call))
        except Exception as error:
            hook_log.crash(caller, error)
            failure = classify(error)
            return _result("; ".join(filter(None, [failure.message, failure.hint])), failed=True)

    return Server("jouet", version=__version__, on_list_tools=list_tools, on_call_tool=call_tool)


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

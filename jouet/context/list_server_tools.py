"""Ask one MCP server for its tools. Nothing else that it says is shown: it may hold a secret."""

from __future__ import annotations

import logging
import os
from pathlib import Path
from typing import TextIO

import anyio
import msgspec
from mcp import Client, StdioServerParameters, stdio_client, types
from mcp.client.stdio import DEFAULT_INHERITED_ENV_VARS

from jouet.agents.settings import Launch
from jouet.base.caller import Caller
from jouet.base.errors import Failed

MAX_PAGES = 100


class NoTools(Failed):
    """The server didn't start, or didn't list its tools."""


def definitions(caller: Caller, launch: Launch, folder: Path, seconds: float) -> list[int]:
    """For each tool that the agent would take, the length of the JSON that a model is sent."""
    usual = {name: caller.env[name] for name in DEFAULT_INHERITED_ENV_VARS if name in caller.env}
    parameters = StdioServerParameters(
        command=launch.argv[0],
        args=launch.argv[1:],
        env=usual | launch.env,
        cwd=folder / (launch.cwd or ""),
    )
    logging.disable()  # The SDK logs whatever it can't parse.
    try:
        with open(os.devnull, "w") as nowhere:
            tools = anyio.run(_list, parameters, nowhere, seconds)
    except OSError as error:
        raise NoTools(f"it can't be started: {error.strerror}") from None
    except Exception:
        raise NoTools("it ended, or didn't answer as an MCP server") from None
    finally:
        logging.disable(logging.NOTSET)
    if tools is None:
        raise NoTools(f"it didn't list its tools in {seconds:g} s")
    return [
        len(_definition(tool)) + launch.added
        for tool in tools
        if tool.name not in launch.without and (launch.only is None or tool.name in launch.only)
    ]


async def _list(
    parameters: StdioServerParameters, errors: TextIO, seconds: float
) -> list[types.Tool] | None:
    whole = None
    with anyio.move_on_after(seconds):
        # The older handshake is the one that the agents use.
        async with Client(stdio_client(parameters, errors), mode="legacy") as client:
            tools, cursor = list[types.Tool](), None
            for _ in range(MAX_PAGES):
                page = await client.list_tools(cursor=cursor)
                tools += page.tools
                if not (cursor := page.next_cursor):
                    whole = tools
                    break
            else:
                raise ValueError("the list has no end")
    return whole


def _definition(tool: types.Tool) -> str:
    sent = {"name": tool.name, "description": tool.description, "parameters": tool.input_schema}
    return msgspec.json.encode(sent).decode()

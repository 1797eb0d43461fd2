import anyio
import pytest
from mcp import Client

from jouet.cli.failures import classify
from jouet.mcp.server import build
from tests.support.notes import caller_in


@pytest.fixture
def call(repo):
    """Calls a tool through the SDK's client, on one server that lives in this process."""
    server = build(caller_in(repo, JOUET_SESSION_ID="s1"), classify)

    def call(tool, fails=False, **arguments):
        async def once():
            async with Client(server) as client:
                return await client.call_tool(tool, arguments)

        result = anyio.run(once)
        assert result.is_error == fails, result.content
        return result.content[0].text

    return call

"""Accept the calls of the user's own agents, and turn the proxy off when it gets in their way."""

from __future__ import annotations

import asyncio
import socket
import ssl
from collections import Counter
from contextlib import suppress
from hmac import compare_digest

import aiohttp
import truststore
from aiohttp import web

from jouet import __version__
from jouet.base.caller import Caller
from jouet.base.errors import Failed
from jouet.proxy import conversations
from jouet.proxy.editing import Editor
from jouet.proxy.relay import Relay, error_answer
from jouet.setup.proxy import process, state, switching
from jouet.setup.proxy.state import State, Target

AUTH_REFUSALS = 3
IDLE_SECONDS = 3600
"""Once it is off, the proxy exits after this long without a call. A hook can start it again."""
LOOK_SECONDS = 2
CONNECT_SECONDS = 30
LONGEST_HEADER = 1 << 16
ANTHROPIC_KEYS = "sk-ant-"


class Proxy:
    def __init__(self, caller: Caller, client: aiohttp.ClientSession) -> None:
        self.caller, self.client = caller, client
        self.editor = Editor(caller)
        self.refusals = Counter[str]()
        self.open_calls, self.last_call = 0, caller.clock()
        self._state = state.load(caller)

    def state(self) -> State | None:
        with suppress(Failed, OSError):  # Running sessions outlive damage to the file.
            self._state = state.load(self.caller)
        return self._state

    def is_needed(self) -> bool:
        if (now := self.state()) is None:
            return False
        is_used = self.open_calls > 0 or self.caller.clock() - self.last_call < IDLE_SECONDS
        return now.on or bool(now.routed) or is_used

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        now = self.state()
        path, mark, query = request.raw_path.partition("?")
        _, token, name, rest = [*path.split("/", 3), "", "", ""][:4]
        if not (now and _is_from_an_agent(request, now, token)):
            return error_answer(403, "this address is only for the agents that were set up")
        if name == "version":
            return web.Response(text=__version__)
        if (target := now.targets.get(name)) is None:
            return error_answer(404, "this address is no longer in use")
        if request.headers.get("Upgrade", "").lower() == "websocket":
            # Calls in a WebSocket couldn't be edited. On this status Codex turns to HTTP at once.
            return error_answer(426, "use HTTP")
        rest = f"/{rest}" if path.count("/") > 2 else ""
        relay = Relay(self.client, self.editor, now, target, request, rest)
        self.open_calls += 1
        try:
            async with relay.sent(mark + query) as answer:
                if relay.is_model_call and now.on and target.agent and not target.gateway:
                    await self._watch_credentials(target, request, answer.status)
                return await relay.pass_back(answer)
        except (aiohttp.ClientError, TimeoutError) as error:
            return error_answer(502, f"no answer from {relay.host}: {type(error).__name__}")
        finally:
            self.open_calls, self.last_call = self.open_calls - 1, self.caller.clock()

    async def _watch_credentials(
        self, target: Target, request: web.BaseRequest, status: int
    ) -> None:
        """Credentials that the vendor refuses were probably made for a server of the user's own."""
        if status == 401:
            self.refusals[target.agent] += 1
        elif status < 400:
            self.refusals[target.agent] = 0
        given = [request.headers.get(name, "") for name in ("Authorization", "X-Api-Key")]
        is_foreign = any(given) and not any(ANTHROPIC_KEYS in one for one in given)
        if target.api == "anthropic" and is_foreign:
            reason = f"{target.agent} sent credentials that are not Anthropic's"
        elif self.refusals[target.agent] >= AUTH_REFUSALS:
            reason = f"the API refused {target.agent}'s credentials {AUTH_REFUSALS} times in a row"
        else:
            return
        self.refusals.clear()
        with suppress(Failed, OSError):
            await asyncio.to_thread(switching.stand_down, self.caller, reason)


def _is_from_an_agent(request: web.BaseRequest, now: State, token: str) -> bool:
    """A page has no way to learn the token, to hide its origin, or to choose its host's name."""
    is_browser = "Origin" in request.headers or "Sec-Fetch-Site" in request.headers
    is_local = request.headers.get("Host") == f"{process.HOST}:{now.port}"
    knows_token = compare_digest(token.encode(errors="replace"), now.token.encode())
    return knows_token and is_local and not is_browser


def _client(caller: Caller) -> aiohttp.ClientSession:
    """It adds, decodes and remembers nothing, and waits for a model as long as the agent does."""
    trusted = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if extra := caller.env.get(process.EXTRA_AUTHORITIES):
        with suppress(OSError):
            trusted.load_verify_locations(extra)
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0, ssl=trusted),
        timeout=aiohttp.ClientTimeout(total=None, connect=CONNECT_SECONDS),
        cookie_jar=aiohttp.DummyCookieJar(),
        skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
        auto_decompress=False,
        max_field_size=LONGEST_HEADER,
    )


async def serve(caller: Caller, listener: socket.socket) -> None:
    conversations.forget_old(caller)
    async with _client(caller) as client:
        proxy = Proxy(caller, client)
        # When an agent hangs up, its handler is cancelled, which hangs up on the model too.
        server = web.Server(
            proxy.handle,
            handler_cancellation=True,
            access_log=None,
            auto_decompress=False,
            max_field_size=LONGEST_HEADER,
        )
        runner = web.ServerRunner(server)
        await runner.setup()
        await web.SockSite(runner, listener).start()
        while proxy.is_needed():
            await asyncio.sleep(LOOK_SECONDS)
        await runner.cleanup()

"""Forward one request, and pass its answer back as the bytes arrive."""

from __future__ import annotations

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import aiohttp
from aiohttp import web
from multidict import CIMultiDict, CIMultiDictProxy
from yarl import URL

from jouet.proxy.editing import MAX_EDITED_BYTES, Edited, Editor
from jouet.proxy.meter import Meter
from jouet.setup.proxy.state import State, Target

# These are about one connection, and not about the message.
HOP_BY_HOP = frozenset(
    {"connection", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade", "host", "expect"}
    | {"proxy-authenticate", "proxy-authorization", "proxy-connection"}
)
MODEL_CALLS = ("/messages", "/responses", "/chat/completions")
REFUSAL_BYTES = 64 << 10
ACCOUNT_HEADER = "ChatGPT-Account-Id"

Body = bytes | AsyncIterator[bytes] | None


class Relay:
    def __init__(
        self,
        client: aiohttp.ClientSession,
        editor: Editor,
        state: State,
        target: Target,
        request: web.BaseRequest,
        path: str,
    ) -> None:
        self.client, self.editor, self.state = client, editor, state
        self.target, self.request, self.path = target, request, path
        self.is_model_call = request.method == "POST" and path.endswith(MODEL_CALLS)
        self.base = target.upstream(signed_in=ACCOUNT_HEADER in request.headers)
        self.host = URL(self.base).host
        self.edited: Edited | None = None
        self.already_read = b""
        """The start of the answer, if it had to be read to tell a refusal of the edit."""

    @asynccontextmanager
    async def sent(self, query: str) -> AsyncIterator[aiohttp.ClientResponse]:
        async with await self._ask(URL(self.base + self.path + query, encoded=True)) as answer:
            yield answer

    async def pass_back(self, answer: aiohttp.ClientResponse) -> web.StreamResponse:
        headers = _end_to_end(answer.headers)
        reply = web.StreamResponse(status=answer.status, reason=answer.reason, headers=headers)
        is_metered = self.is_model_call and answer.status == 200
        meter = Meter(is_stream=answer.content_type != "application/json")
        try:
            await reply.prepare(self.request)
            await reply.write(self.already_read)
            async for chunk in answer.content.iter_any():
                await reply.write(chunk)
                if is_metered:
                    meter.feed(chunk)
        except (aiohttp.ClientError, ConnectionError):
            # An answer that broke off must not look complete.
            if self.request.transport:
                self.request.transport.close()
        finally:
            if is_metered and self.state.on:
                self.editor.record(self.target, self.edited, meter.reading())
        return reply

    async def _ask(self, url: URL) -> aiohttp.ClientResponse:
        headers = _end_to_end(self.request.headers)
        if not (self.is_model_call and self.state.on):
            return await self._send(
                url, headers, self._rest() if self.request.body_exists else None
            )
        headers["Accept-Encoding"] = "identity"  # Or the usage in the answer couldn't be read.
        body = await _start_of(self.request.content, MAX_EDITED_BYTES)
        if len(body) > MAX_EDITED_BYTES:
            return await self._send(url, headers, self._rest(body))
        change = await self.editor.edit(self.state, self.target, self.path, headers, body)
        if change is None:
            return await self._send(url, headers, body)
        self.edited, new_headers, new_body = change
        answer = await self._send(url, new_headers, new_body)
        if answer.status not in (400, 422) or not self.edited.refusal_words:
            return answer
        self.already_read = await _start_of(answer.content, REFUSAL_BYTES)
        if not any(word in self.already_read for word in self.edited.refusal_words):
            return answer
        answer.close()
        self.already_read, self.edited = b"", None
        second = await self._send(url, headers, body)
        if second.status != answer.status:  # If not, the edit was not the cause.
            self.editor.refused_by.add(self.target.name)
        return second

    async def _send(
        self, url: URL, headers: CIMultiDict[str], body: Body
    ) -> aiohttp.ClientResponse:
        if isinstance(body, bytes):
            headers["Content-Length"] = str(len(body))
            body = _in_pieces(body)
        return await self.client.request(
            self.request.method, url, headers=headers, data=body, allow_redirects=False
        )

    async def _rest(self, start: bytes = b"") -> AsyncIterator[bytes]:
        if start:
            yield start
        async for chunk in self.request.content.iter_any():
            yield chunk


def error_answer(status: int, message: str) -> web.Response:
    """Both vendors' clients show an error of this shape."""
    error = {"type": "error", "error": {"type": "api_error", "message": f"jouet proxy: {message}"}}
    return web.Response(status=status, text=json.dumps(error), content_type="application/json")


def _end_to_end(headers: CIMultiDictProxy[str]) -> CIMultiDict[str]:
    return CIMultiDict(pair for pair in headers.items() if pair[0].lower() not in HOP_BY_HOP)


async def _start_of(stream: aiohttp.StreamReader, limit: int) -> bytes:
    """Read to the end, or until there is more than `limit`."""
    chunks, size = [], 0
    while size <= limit and (chunk := await stream.readany()):
        chunks.append(chunk)
        size += len(chunk)
    return b"".join(chunks)


async def _in_pieces(body: bytes, size: int = 1 << 18) -> AsyncIterator[bytes]:
    """Given the whole body, the client would copy it, and hold it for as long as the answer."""
    for start in range(0, len(body), size):
        yield body[start : start + size]

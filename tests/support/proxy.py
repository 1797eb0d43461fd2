"""A loopback server in a vendor's place, and conversations to send it through the proxy."""

import http.client
import json
import os
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from jouet.base.caller import Caller
from jouet.setup.hooks import plan_install
from jouet.setup.proxy import state, switching

KEY = {"X-Api-Key": "sk-ant-made-up"}
VENDORS = ("ANTHROPIC", "OPENAI", "CHATGPT")


class Received(NamedTuple):
    path: str
    headers: object
    body: bytes


class Upstream:
    """`answer` is given each request's handler, and what it received."""

    def __init__(self):
        self.received = []
        self.answer = lambda handler, received: send(handler, 200, b"{}")

    @contextmanager
    def serve(self):
        upstream = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                upstream.received.append(received := Received(self.path, self.headers, body))
                with suppress(ConnectionError):
                    upstream.answer(self, received)

            do_GET = do_POST

            def log_message(self, *args):
                pass

        class Server(ThreadingHTTPServer):
            request_queue_size = 64

        with Server(("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            self.url = f"http://127.0.0.1:{server.server_port}"
            os.environ.update({f"JOUET_PROXY_{one}_URL": f"{self.url}/{one}" for one in VENDORS})
            try:
                yield self
            finally:
                server.shutdown()


def send(handler, status, body, kind="application/json", length=None):
    handler.send_response(status)
    handler.send_header("Content-Type", kind)
    handler.send_header("Content-Length", str(length or len(body)))
    handler.end_headers()
    handler.wfile.write(body)


def caller(cwd=None, **env):
    return Caller(Path(cwd or os.environ["HOME"]), os.environ | env, os.getpid())


def install_hooks(*agents):
    plan = plan_install(caller(), agents, project=False, mcp=False)
    plan.apply(plan.changes)


def turn_on(*agents, gateway=False, notes=False, cwd=None):
    """Return each agent's address."""
    proposal = switching.propose(caller(cwd), agents, gateway=gateway, notes=notes)
    switching.turn_on(caller(cwd), proposal)
    now = state.load(caller())
    return {name: now.url(one.target) for name, one in now.routed.items()} | proposal.notes_urls


def post(url, body, headers=KEY):
    """Return the answer, unread."""
    parts = urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc, timeout=30)
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    path = url.partition(parts.netloc)[2]
    connection.request("POST", path, data, {"Connection": "close", **headers})
    return connection.getresponse()


def messages(calls, size=8000, name="a", turn=7):
    """A conversation in Anthropic's format, in which the user speaks before every `turn` calls."""
    said = []
    for n in range(calls):
        id, tool = f"toolu_{name}{n}", "AskUserQuestion" if n == 3 else "Read"
        if n % turn == 0:
            said += [{"role": "assistant", "content": "Done."}] * bool(n)
            said.append({"role": "user", "content": f"a private wish, number {n}"})
        thinking = {"type": "thinking", "thinking": "", "signature": "s" * 400}
        use = {"type": "tool_use", "id": id, "name": tool, "input": {"file_path": f"f{n}.py"}}
        result = {"type": "tool_result", "tool_use_id": id, "content": "x = 'é'\n" * (size // 14)}
        said += [{"role": "assistant", "content": [thinking, use]}]
        said += [{"role": "user", "content": [result]}]
    edits = [{"type": "clear_thinking_20251015", "keep": "all"}]
    return {"model": "claude-test", "messages": said, "context_management": {"edits": edits}}


def responses(calls, size=12_000, name="a", turn=7):
    """The same in OpenAI's format."""
    items = []
    for n in range(calls):
        if n % turn == 0:
            items.append({"type": "message", "role": "user", "content": f"a private wish {n}"})
        command = "cat skills/tea/SKILL.md" if n == 3 else f"cat f{n}.py # {'long ' * 20}"
        call = {"type": "function_call", "id": f"fc_{n}", "call_id": f"{name}{n}", "name": "shell"}
        items += [
            {"type": "reasoning", "id": f"rs_{n}", "encrypted_content": "e" * 400, "content": None},
            call | {"arguments": json.dumps({"cmd": command})},
            {"type": "function_call_output", "call_id": f"{name}{n}", "output": "x" * size},
        ]
    return {"model": "gpt-test", "input": items, "reasoning": {"context": "all_turns"}}

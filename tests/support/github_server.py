"""A GraphQL server on loopback that has GitHub's published schema and its paging limits."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import graphql

from tests.support.sandbox import PROJECT

SCHEMA = PROJECT / ".tools/npm/node_modules/@octokit/graphql-schema/schema.json"
MAX_PAGE = 100


@cache
def schema():
    published = json.loads(SCHEMA.read_bytes())
    return graphql.build_client_schema(published.get("data", published), assume_valid=True)


class Refusal(Exception):
    def __init__(self, type, message):
        super().__init__(message)
        self.type = type


@dataclass
class Reply:
    """A scripted reply. `trickle` sends the "head" or the "body" a byte at a time, for ever."""

    status: int = 200
    body: object = b""
    headers: dict = field(default_factory=dict)
    trickle: str = ""


def page(items, first=None, last=None, after=None):
    if first is None and last is None:
        raise Refusal("MISSING_PAGINATION_BOUNDARIES", "a connection needs `first` or `last`")
    if not 1 <= (first or last) <= MAX_PAGE:
        raise Refusal("EXCESSIVE_PAGINATION", f"a page holds at most {MAX_PAGE} records")
    start = max(len(items) - last, 0) if last else int(after or 0)
    end = start + (first or last)
    more = {"hasNextPage": end < len(items), "endCursor": str(end)}
    return {"nodes": items[start:end], "pageInfo": more}


class Server:
    """Objects are dicts. A field that takes arguments is a function, and a connection a list."""

    def __init__(self, root, token):
        self.root = root
        self.token = token
        self.script = []
        """Replies to send before the real ones. None stands for a real one."""
        self.forbidden = set()
        """The fields that the token may not read."""
        self.requests = []
        self.closing = threading.Event()
        self.http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.http.owner = self
        self.url = f"http://127.0.0.1:{self.http.server_port}"
        threading.Thread(target=self.http.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self.closing.set()
        self.http.shutdown()
        self.http.server_close()

    def reply(self, path, authorization, request):
        self.requests.append({"path": path, "authorization": authorization, **request})
        if self.script and (scripted := self.script.pop(0)):
            return scripted
        if not path.endswith("/graphql"):
            return Reply(404, {"message": "Not Found"})
        if authorization != f"Bearer {self.token}":
            return Reply(401, {"message": "Bad credentials"})
        result = graphql.graphql_sync(
            schema(),
            request["query"],
            self.root,
            variable_values=request.get("variables"),
            field_resolver=self.resolve,
        )
        body = {"data": result.data}
        for error in result.errors or ():
            kind = getattr(error.original_error, "type", None)
            body.setdefault("errors", []).append({**error.formatted, "type": kind})
        return Reply(200, body)

    def resolve(self, source, info, **arguments):
        if info.field_name in self.forbidden:
            raise Refusal("FORBIDDEN", "Resource not accessible by personal access token")
        bounds = {key: arguments.pop(key) for key in ("first", "last", "after") if key in arguments}
        value = source.get(info.field_name)
        if callable(value):
            value = value(**arguments)
        if graphql.get_named_type(info.return_type).name.endswith("Connection"):
            return page(value or [], **bounds)
        return value


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server.owner
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = server.reply(self.path, self.headers["Authorization"], request)
        body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        with suppress(ConnectionError):
            self.send_response(reply.status)
            for name, value in reply.headers.items():
                self.send_header(name, str(value))
            self.flush_headers() if reply.trickle == "head" else self.end_headers()
            self.wfile.write(body)
            while reply.trickle and not server.closing.wait(0.05):
                self.wfile.write(b" ")

    def log_message(self, *_):
        pass

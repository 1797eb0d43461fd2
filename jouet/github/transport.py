"""Make one HTTP exchange with GitHub, and explain each way in which it can fail."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import msgspec
import requests
from gql import GraphQLRequest
from gql.transport.exceptions import TransportConnectionFailed, TransportError
from gql.transport.requests import RequestsHTTPTransport
from graphql import OperationType, get_operation_ast

from jouet import __version__
from jouet.base.errors import Failed, Precondition, Remote
from jouet.base.redact import REDACTED
from jouet.github.answers import Answer, Garbled, Problem, RateLimited, Transient, line
from jouet.github.hosts import Host

MAX_RESPONSE = 16 << 20
UNSTATED_WAIT_SECONDS = 60
GARBLED = (ValueError, RecursionError, msgspec.DecodeError)


class Complaint(msgspec.Struct):
    """What a reply can say is wrong: `message` beside an HTTP error, `errors` in GraphQL's."""

    message: str = ""
    errors: list[Problem] | None = None


class Bearer(requests.auth.AuthBase):
    """As a plain header, the token would lose to an entry in `.netrc`."""

    def __init__(self, token: str) -> None:
        self.token = token

    def __call__(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self.token}"
        return request


class Transport:
    def __init__(self, host: Host, token: str, clock: Callable[[], float]) -> None:
        self._name = host.name
        self._token = token
        self._clock = clock
        self._http = RequestsHTTPTransport(
            host.endpoint,
            headers={"User-Agent": f"jouet/{__version__}"},
            auth=Bearer(token),
            json_deserialize=msgspec.json.Decoder(dict).decode,
            allow_redirects=False,
            stream=True,
            hooks={"response": self._receive},
        )
        self._http.connect()  # type: ignore[no-untyped-call]
        if host.loopback and self._http.session:
            # A proxy from the environment would be sent the token in the clear.
            self._http.session.trust_env = False

    @staticmethod
    def only_reads(document: str) -> bool:
        operation = get_operation_ast(GraphQLRequest(document).document)
        return operation is not None and operation.operation is OperationType.QUERY

    def send(self, document: str, variables: dict[str, object], seconds: float) -> Answer[Any]:
        request = GraphQLRequest(document, variable_values=variables)
        try:
            result = self._http.execute(request, extra_args={"timeout": seconds})
            problems = msgspec.convert(result.errors or (), tuple[Problem, ...])
        except TransportConnectionFailed as error:
            raise self._unreachable(error) from None
        except (TransportError, *GARBLED):
            raise Garbled(self._name) from None
        for problem in problems:
            problem.message = self._safe(problem.message)
        return Answer(result.data, problems)

    def _receive(self, response: requests.Response, **_: object) -> None:
        """Read the body and judge the reply before gql does, which would do so without limits."""
        body = bytearray()
        with response:
            for chunk in response.iter_content(1 << 16):
                body += chunk
                if len(body) > MAX_RESPONSE:
                    raise Remote(f"{self._name} sent more than {MAX_RESPONSE >> 20} MiB")
        response._content, response.encoding = bytes(body), "utf-8"
        complaint = Complaint()
        with suppress(*GARBLED):
            complaint = msgspec.json.decode(body, type=Complaint)
        if (wait := self._wait(response, complaint)) is not None:
            raise RateLimited(self._name, wait)
        status, said = response.status_code, self._safe(complaint.message)
        what = f"HTTP {status}{said and ': '}{said}"
        if status == 401:
            hint = "renew it, or run `gh auth login`"
            raise Precondition(f"{self._name} refused the token ({what})", hint=hint)
        if 300 <= status < 400:
            raise Remote(f"{self._name} answered with a redirect ({what}), which is not followed")
        if status != 200:
            raise (Transient if status >= 500 else Remote)(f"{self._name} answered {what}")

    def _wait(self, response: requests.Response, complaint: Complaint) -> float | None:
        """The seconds that a rate limit asks for. None if the reply isn't about one."""

        def header(name: str) -> int | None:
            value = response.headers.get(name, "")
            return int(value) if re.fullmatch(r"[0-9]{1,12}", value) else None

        after, spent = header("retry-after"), header("x-ratelimit-remaining") == 0
        errors = complaint.errors or []
        said = " ".join([complaint.message, *(error.message for error in errors if not error.path)])
        limited = (
            response.status_code == 429
            or (response.status_code == 403 and (spent or after is not None))
            or any(error.type in ("RATE_LIMITED", "RATE_LIMIT") for error in errors)
            or "rate limit" in said.lower()
        )
        if not limited:
            return None
        if after is not None:
            return after
        if spent and (reset := header("x-ratelimit-reset")):
            return max(reset - self._clock(), 0)
        return UNSTATED_WAIT_SECONDS

    def _unreachable(self, error: BaseException) -> Failed:
        while not isinstance(error, Failed) and (cause := error.__cause__ or error.__context__):
            error = cause
        if isinstance(error, Failed):
            return error
        why = getattr(error, "strerror", None) or str(error) or type(error).__name__
        return Transient(f"can't reach {self._name}: {self._safe(why)}")

    def _safe(self, text: str) -> str:
        return line(text.replace(self._token, REDACTED))

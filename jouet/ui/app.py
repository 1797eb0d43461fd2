"""From a request to a tab's function, and from its answer to a response."""

from __future__ import annotations

import asyncio
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from pathlib import Path

from starlette import routing
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from jouet import redact
from jouet.caller import Caller
from jouet.errors import Failed, NotFound, Precondition
from jouet.ui import drawing
from jouet.ui.guard import Guard
from jouet.ui.tabs import TABS
from jouet.ui.visit import Done, Page, Route, Visit

STATUSES = {"usage": 400, "not_found": 404, "precondition": 409, "remote": 502}


@dataclass(frozen=True, slots=True)
class Site:
    caller: Caller
    token: str
    port: int
    explain: Callable[[BaseException], Failed]
    everywhere: bool = False
    main_thread: Executor | None = None
    messages: dict[str, str] = field(default_factory=dict)
    """What forms have done. An address holds only the key, so no link can put words on the page."""

    def app(self) -> ASGIApp:
        files = StaticFiles(directory=Path(__file__).parent / "static")
        routes: list[routing.BaseRoute] = [routing.Mount(self.path("static"), files)]
        for tab in TABS:
            for route in import_module(f"jouet.ui.tabs.{tab}").ROUTES:
                path, respond = self.path(tab + route.path), partial(self._respond, tab, route)
                routes.append(routing.Route(path, respond, methods=[route.method]))
        routes.append(routing.Route(self.path(""), RedirectResponse(self.path(next(iter(TABS))))))
        lost = partial(self._respond, "", Route("GET", "", _lost))
        routes.append(routing.Route(self.path("{rest:path}"), lost))
        return Guard(Starlette(routes=routes), self.token, self.port)

    def path(self, link: str) -> str:
        return f"/{self.token}/{link}"

    async def _respond(self, tab: str, route: Route, request: Request) -> Response:
        fields = defaultdict(list)
        async with request.form(max_files=0) as form:
            given = (*request.path_params.items(), *form.multi_items())
            for name, value in (*given, *request.query_params.multi_items()):
                fields[name].append(str(value))
        # A new caller reads the settings afresh, as each command would.
        visit = Visit(self.caller.at(self.caller.cwd), dict(fields), self.everywhere, self.explain)
        redact.serve(visit.caller)
        answer = partial(self._answer, tab, route, visit)
        if route.runs_rules and self.main_thread:
            return await asyncio.wrap_future(self.main_thread.submit(answer))
        return await run_in_threadpool(answer)

    def _answer(self, tab: str, route: Route, visit: Visit) -> Response:
        try:
            if errors := visit.caller.settings.errors:
                raise Precondition("; ".join(errors))
            answer = route.answer(visit)
            if isinstance(answer, Done):
                return self._redirect(answer)
            return HTMLResponse(self._draw(tab, answer, visit))
        except Exception as error:
            failure = self.explain(error)
            page = Page("error.html", {"failure": failure})
            return HTMLResponse(self._draw(tab, page, visit), STATUSES.get(failure.code, 500))

    def _redirect(self, done: Done) -> Response:
        key = str(len(self.messages))
        self.messages[key] = done.message
        joint = "&" if "?" in done.to else "?"
        return RedirectResponse(self.path(f"{done.to}{joint}said={key}"), 303)

    def _draw(self, tab: str, page: Page, visit: Visit) -> bytes:
        message = self.messages.get(visit.text("said"))
        return drawing.draw(page, visit, tab=tab, root=self.path(""), message=message)


def _lost(visit: Visit) -> Page:
    raise NotFound("there is no such page")

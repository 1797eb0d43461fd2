"""Route a request to a tab's function, and render its answer with an escaping template."""

from __future__ import annotations

import asyncio
import re
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from importlib import import_module
from pathlib import Path
from secrets import token_hex
from threading import Lock

from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup, escape
from starlette import routing
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from jouet import __version__
from jouet.base import text
from jouet.base.caller import Caller
from jouet.base.errors import Failed, NotFound, Precondition
from jouet.ui.access import Guard
from jouet.ui.request import Done, Page, Route, Visit, link
from jouet.ui.tabs import TABS

# Templates, and the filters that they share. Everything that a template prints is escaped.

CODE_SPAN = re.compile(r"(?<!`)(`++)([^\n]{1,500}?)(?<!`)\1(?!`)")


def draw(page: Page, visit: Visit, *, tab: str, root: str, done: Done | None) -> bytes:
    template = TEMPLATES.get_template(page.template)
    html = template.render(
        page.context, visit=visit, tab=tab, root=root, done=done, form=token_hex(8)
    )
    return html.encode(errors="backslashreplace")  # A file's name need not be UTF-8.


@pass_context
def url(context: Context, path: str, /, **query: object) -> str:
    return f"{context['root']}{link(path, **query)}"


def prose(line: str) -> Markup:
    """Text whose code spans are set as code. No other markup means anything."""
    return Markup(CODE_SPAN.sub(r"<code>\2</code>", str(escape(line))))


def sentence(message: str) -> str:
    """A message of the command line, which starts small and has no full stop."""
    return message[:1].upper() + message[1:] + "." * (not message.endswith((".", "?")))


@pass_context
def ago(context: Context, moment: datetime | float) -> Markup:
    seconds = moment.timestamp() if isinstance(moment, datetime) else moment
    local = datetime.fromtimestamp(seconds).astimezone()
    words = text.ago(context["visit"].caller.clock() - seconds)
    tag = Markup('<time datetime="{}" title="{}">{}</time>')
    return tag.format(local.isoformat(timespec="seconds"), f"{local:%Y-%m-%d %H:%M}", words)


@pass_context
def tilde(context: Context, path: str | Path) -> str:
    home = context["visit"].caller.env.get("HOME")
    inside = home and Path(path).is_relative_to(home)
    return str("~" / Path(path).relative_to(home)) if inside else str(path)


TEMPLATES = Environment(
    loader=PackageLoader("jouet.ui"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.globals.update(tabs=TABS, url=url, count=text.count, version=__version__)
TEMPLATES.filters.update(
    ago=ago,
    day=lambda moment: f"{moment.astimezone():%Y-%m-%d}",
    number="{:,.0f}".format,
    prose=prose,
    sentence=sentence,
    tilde=tilde,
)
TEMPLATES.tests.update(failure=lambda value: isinstance(value, Failed))


STATUSES = {"usage": 400, "not_found": 404, "precondition": 409, "remote": 502}


@dataclass(frozen=True, slots=True)
class Site:
    caller: Caller
    token: str
    port: int
    explain: Callable[[BaseException], Failed]
    everywhere: bool = False
    main_thread: Executor | None = None
    results: dict[str, Done] = field(default_factory=dict)
    """What forms have done, until it has been shown once. An address holds only the key, so no link
    can put words on the page."""
    submitted: dict[object, Done] = field(default_factory=dict)
    """A form that is sent twice, as by a double click, acts once and gets the same answer."""
    acting: Lock = field(default_factory=Lock)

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
        visit.caller.serve()
        answer = partial(self._answer, tab, route, visit)
        if route.runs_rules and self.main_thread:
            return await asyncio.wrap_future(self.main_thread.submit(answer))
        return await run_in_threadpool(answer)

    def _answer(self, tab: str, route: Route, visit: Visit) -> Response:
        try:
            if errors := visit.caller.settings.errors:
                raise Precondition("; ".join(errors))
            answer = (
                self._once(tab, route, visit) if route.method == "POST" else route.answer(visit)
            )
            if isinstance(answer, Done):
                return self._redirect(answer)
            return HTMLResponse(self._draw(tab, answer, visit))
        except Exception as error:
            failure = self.explain(error)
            page = Page("error.html", {"failure": failure})
            return HTMLResponse(self._draw(tab, page, visit), STATUSES.get(failure.code, 500))

    def _once(self, tab: str, route: Route, visit: Visit) -> Page | Done:
        key = (tab, route.path, repr(sorted(visit.fields.items())))
        with self.acting:
            answer = self.submitted.get(key) or route.answer(visit)
            if isinstance(answer, Done) and visit.text("form"):
                self.submitted[key] = answer
        return answer

    def _redirect(self, done: Done) -> Response:
        self.results[key := token_hex(4)] = done
        joint = "&" if "?" in done.to else "?"
        return RedirectResponse(self.path(f"{done.to}{joint}said={key}"), 303)

    def _draw(self, tab: str, page: Page, visit: Visit) -> bytes:
        done = self.results.pop(visit.text("said"), None)
        return draw(page, visit, tab=tab, root=self.path(""), done=done)


def _lost(visit: Visit) -> Page:
    raise NotFound("there is no such page")

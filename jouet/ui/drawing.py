"""Templates, and the filters that they share. Everything that a template prints is escaped."""

from __future__ import annotations

import re
from datetime import datetime
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup, escape

from jouet import __version__, text
from jouet.errors import Failed
from jouet.ui.tabs import TABS
from jouet.ui.visit import Page, Visit, link

CODE_SPAN = re.compile(r"(?<!`)(`++)([^\n]{1,500}?)(?<!`)\1(?!`)")


def draw(page: Page, visit: Visit, *, tab: str, root: str, message: str | None) -> bytes:
    template = TEMPLATES.get_template(page.template)
    html = template.render(page.context, visit=visit, tab=tab, root=root, message=message)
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

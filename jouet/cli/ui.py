"""Implement `jouet ui`."""

import sys
from contextlib import ExitStack, suppress
from typing import Annotated

from typer import Option

from jouet.base.errors import Usage
from jouet.cli import failures, here, output
from jouet.ui.tabs import TABS


def ui(
    port: Annotated[
        int, Option(metavar="N", min=0, max=65535, help="Listen here instead of on a free port.")
    ] = 0,
    no_open: Annotated[bool, Option("--no-open", help="Only print the address.")] = False,
    tab: Annotated[
        str, Option(metavar="NAME", help=f"Start at one of {', '.join(TABS)}.")
    ] = "overview",
    everywhere: Annotated[
        bool, Option("--all", help="Cover every project, and not only this one.")
    ] = False,
) -> None:
    """Serve a local page on handoffs, rules, notes and costs, until Ctrl-C."""
    if tab.lower() not in TABS:
        raise Usage(f"there is no tab {tab}", hint=f"choose from {', '.join(TABS)}")
    from jouet.ui.server import Server, in_browser

    server = Server(here.caller(), port, everywhere=everywhere, explain=failures.classify)
    url = server.url(tab.lower())
    with suppress(KeyboardInterrupt), ExitStack() as serving:
        if output.as_json:
            output.print_json({"url": url, "port": server.port})
        else:
            sys.stdout.write(url + "\n")
        sys.stdout.flush()
        if sys.stdout.isatty():
            output.warn("serving until Ctrl-C")
            if not no_open:
                serving.enter_context(in_browser(url))
        server.run()

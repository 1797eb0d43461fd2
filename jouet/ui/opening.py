"""Opening the page in a browser, whose arguments every user of the machine can read."""

from __future__ import annotations

import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from pathlib import Path
from tempfile import NamedTemporaryFile

REDIRECT = """\
<!doctype html>
<title>jouet</title>
<meta http-equiv="refresh" content="0;url={url}">
<a href="{url}">Open jouet</a>
"""


@contextmanager
def in_browser(url: str) -> Iterator[None]:
    """The browser is given a file that leads to `url`, which only this user can read."""
    with NamedTemporaryFile("w", prefix="jouet-", suffix=".html") as file:
        file.write(REDIRECT.format(url=escape(url)))
        file.flush()
        # Some browsers return only when they are closed.
        address = Path(file.name).as_uri()
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        yield

"""Cursor names a project's folder after its path, with a dash for each run of punctuation."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from functools import lru_cache

PUNCTUATION = re.compile(r"[^A-Za-z0-9]+")


@lru_cache
def folder_named(slug: str, below: str = "/") -> str | None:
    """The name can't be read backwards, so this looks for a folder on disk that would have it."""
    with suppress(OSError):
        for name in sorted(os.listdir(below)):
            own, path = PUNCTUATION.sub("-", name).strip("-"), os.path.join(below, name)
            if own == slug and os.path.isdir(path):
                return path
            leads_there = own and slug.startswith(f"{own}-")
            if leads_there and (found := folder_named(slug.removeprefix(f"{own}-"), path)):
                return found
    return None

"""The kinds of work that need a model, for every door that serves the queue."""

from __future__ import annotations

from importlib import import_module

from jouet.work.kinds import Kind

# Each of these modules offers a `KIND`.
MODULES = {"review": "jouet.wind.review"}


def kinds() -> dict[str, Kind]:
    return {name: import_module(path).KIND for name, path in MODULES.items()}

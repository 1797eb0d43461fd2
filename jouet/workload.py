"""The kinds of work that need a model, for every door that serves the queue."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import cast

from jouet.work.kinds import Kind

# Each of these modules offers a `KIND`.
MODULES = {
    "review": "jouet.wind.review",
    "distill": "jouet.learning.distill",
    "verify": "jouet.learning.verify",
    "mine": "jouet.learning.mining",
    "phrase": "jouet.learning.maintenance.phrasing",
    "dedupe": "jouet.learning.maintenance.duplicates",
    "behavior": "jouet.learning.behaviors.checking",
    "draft": "jouet.learning.behaviors.drafting",
    "card": "jouet.learning.skills.cards",
    "audit": "jouet.learning.skills.auditing",
}


class _Kinds(Mapping[str, Kind]):
    """A kind's module is loaded when an item of it comes up."""

    def __getitem__(self, name: str) -> Kind:
        return cast(Kind, import_module(MODULES[name]).KIND)

    def __iter__(self) -> Iterator[str]:
        return iter(MODULES)

    def __len__(self) -> int:
        return len(MODULES)


def kinds() -> Mapping[str, Kind]:
    return _Kinds()

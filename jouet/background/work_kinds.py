"""List the kinds of work that need a model."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from importlib import import_module
from typing import cast

from jouet.llm.kinds import Kind

# Each of these modules offers a `KIND`.
MODULES = {
    "review": "jouet.wind.review",
    "distill": "jouet.notes.learning.distill",
    "verify": "jouet.notes.learning.verify",
    "mine": "jouet.notes.learning.mining",
    "phrase": "jouet.notes.learning.maintenance.search_phrases",
    "dedupe": "jouet.notes.learning.maintenance.duplicates",
    "behavior": "jouet.notes.learning.behaviors.checking",
    "draft": "jouet.notes.learning.behaviors.drafting",
    "card": "jouet.notes.learning.skills.cards",
    "audit": "jouet.notes.learning.skills.auditing",
    "shorten": "jouet.context.shortening",
}


class _Kinds(Mapping[str, Kind]):
    """A kind's module is loaded when an item of it comes up."""

    def __init__(self, names: Iterable[str]) -> None:
        self._modules = {name: MODULES[name] for name in names}

    def __getitem__(self, name: str) -> Kind:
        return cast(Kind, import_module(self._modules[name]).KIND)

    def __iter__(self) -> Iterator[str]:
        return iter(self._modules)

    def __len__(self) -> int:
        return len(self._modules)


def kinds() -> Mapping[str, Kind]:
    return _Kinds(MODULES)


def learning() -> Mapping[str, Kind]:
    """What hooks may serve. A review waits until the user starts the runner."""
    return _Kinds(
        name for name, module in MODULES.items() if module.startswith("jouet.notes.learning.")
    )

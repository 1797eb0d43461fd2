"""What a reader remembers from one record to another, which must not grow with the file."""

from __future__ import annotations

from collections import OrderedDict
from typing import TypeVar

T = TypeVar("T")

REMEMBERED = 2048


class Recent(OrderedDict[str, T]):
    """A mapping that forgets its oldest entries."""

    def __setitem__(self, key: str, value: T) -> None:
        super().__setitem__(key, value)
        if len(self) > REMEMBERED:
            self.popitem(last=False)

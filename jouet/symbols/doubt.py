"""How far a definition may reach when the parser failed on it.

Its node can't be trusted for that, so it is given all the text between its believed neighbours.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, pairwise

from jouet.symbols.sites import Place

MAX_NEIGHBOURS = 32
"""If this many in a row may be inside a definition, it is given the whole file."""


class Neighbours:
    def __init__(self, data: bytes, places: Sequence[Place]) -> None:
        self._data = data
        self._places = places
        self._believed = [place.first for place in places if place.believed]
        self._starts = [node.start_byte for node in self._believed]
        self._ends = sorted(place.last.end_byte for place in places if place.believed)

    def reach(self, place: Place) -> tuple[int, int]:
        """The first byte that may belong to `place`, and the one after the last."""
        start, column = place.first.start_byte, place.first.start_point[1]
        before = bisect_right(self._ends, start)
        first = self._ends[before - 1] if before else 0
        after = bisect_left(self._starts, place.last.end_byte)
        for node in self._believed[after : after + MAX_NEIGHBOURS]:
            # What is indented further, or inside its braces, is a part that the parser cut off.
            if node.start_point[1] <= column and self._depth[node.start_byte] <= self._depth[start]:
                return first, node.start_byte
        return 0 if after + MAX_NEIGHBOURS < len(self._believed) else first, len(self._data)

    @cached_property
    def _depth(self) -> dict[int, int]:
        """How many braces are open where each place starts."""
        starts = [place.first.start_byte for place in self._places]
        between = (self._data[start:end] for start, end in pairwise([0, *starts]))
        depths = accumulate(text.count(b"{") - text.count(b"}") for text in between)
        return dict(zip(starts, depths, strict=True))

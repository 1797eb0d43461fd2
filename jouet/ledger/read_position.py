"""Read the ledger from where a reader last stopped, giving each finished shell call once.

A cursor is a place and not a time, so the clock has no say in what is new.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from msgspec import Struct

from jouet import ledger
from jouet.base.journal import Position
from jouet.base.places import Places
from jouet.ledger import Entry, imported

MAX_WAITING = 500
"""Calls without a status that are remembered, for each source. The oldest is given up first."""
PAGE_ROWS = 1000


class Cursor(Struct):
    """Plain data, which may be saved after any step of `advance`."""

    position: Position = Position()
    waiting: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {}
    """The hooks' calls that have no status yet, each with what is known of its result."""
    row: int = 0
    row_key: bytes = b""
    waiting_rows: list[int] = []

    def fits(self, places: Places) -> bool:
        """False once the journal or the imported calls have been deleted or replaced."""
        if not ledger.journal(places).continues(self.position):
            return False
        last = imported.numbered(places, [self.row]).get(self.row)
        return self.row_key == (last.key if last else b"")

    def advance(self, places: Places) -> Iterator[Entry | None]:
        """One step for each line or row, so that a reader can stop after any. Most are None."""
        yield from self._imported(places)
        for position, line in ledger.journal(places).after(self.position):
            self.position, entry = position, None
            with suppress(KeyError, TypeError, ValueError):
                entry = self._take(line) if line else None
            yield entry

    def _take(self, line: dict[str, Any]) -> Entry | None:
        key = f"{line.get('session')} {line['call']}"
        if line["kind"] == "call" and line["tool"] == "shell":
            self.waiting[key] = line, {}
            if len(self.waiting) > MAX_WAITING:
                del self.waiting[next(iter(self.waiting))]
        elif line["kind"] == "result" and key in self.waiting:
            self.waiting[key][1].update(line)
            if line.get("exit_code") is not None:
                return ledger.joined(*self.waiting.pop(key))
        return None

    def _imported(self, places: Places) -> Iterator[Entry | None]:
        for number, row in imported.numbered(places, self.waiting_rows).items():
            # A row that was trimmed away is answered with the next one.
            if row.exit_code is not None and number in self.waiting_rows:
                self.waiting_rows.remove(number)
                yield _entry(row)
        while page := imported.numbered(places, [self.row + 1], PAGE_ROWS):
            for number, row in page.items():
                self.row, self.row_key = number, row.key
                if row.exit_code is None:
                    self.waiting_rows = [*self.waiting_rows, number][-MAX_WAITING:]
                yield None if row.exit_code is None else _entry(row)


def _entry(row: imported.Row) -> Entry:
    return ledger.joined(*row.lines())._replace(imported=True)

"""Encode and decode records, and offer one version of them as a mapping."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import msgspec

from gitstate.errors import Damaged, TooLarge
from gitstate.layout import RECORD_ID, Table
from gitstate.objects import Objects

MAX_RECORD_BYTES = 16 << 20

T = TypeVar("T")
Changes = Mapping[str, T | None]
"""The new value of each record, or None to delete it."""


@dataclass(frozen=True, slots=True)
class Codec(Generic[T]):
    """Turns values into blobs and back. Equal values give equal blobs."""

    type: type[T]
    clean: Callable[[Any], Any] | None

    def read(self, objects: Objects, id: str, blob: str) -> T:
        try:
            return msgspec.json.decode(objects.blob(blob), type=self.type)
        except (Damaged, msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise Damaged(f"record {id} is damaged: {error}") from error

    def write(self, objects: Objects, changes: Changes[T]) -> dict[str, str | None]:
        return {
            id: None if value is None else objects.add_blob(self._encode(id, value))
            for id, value in changes.items()
        }

    def _encode(self, id: str, value: T) -> bytes:
        if not RECORD_ID.fullmatch(id):
            raise ValueError(f"{id!r} is not a record id: use up to 128 of A-Z a-z 0-9 . _ -")
        try:
            plain = msgspec.to_builtins(value, str_keys=True, order="deterministic")
            data = msgspec.json.encode(self.clean(plain) if self.clean else plain, order="sorted")
            data = msgspec.json.format(data, indent=1) + b"\n"
            if len(data) > MAX_RECORD_BYTES:
                raise TooLarge(f"record {id} is larger than {MAX_RECORD_BYTES >> 20} MiB")
            # What could not be read back must not be acknowledged.
            msgspec.json.decode(data, type=self.type)
        except (TypeError, UnicodeError, msgspec.DecodeError) as error:
            raise ValueError(f"record {id} can't be stored: {error}") from error
        return data


class Records(Mapping[str, T]):
    """A read-only mapping from id to record, fixed at one commit, in no particular order."""

    def __init__(self, commit: str | None, table: Table, codec: Codec[T]) -> None:
        self.commit = commit
        """None for a collection that has never been written."""
        self._table = table
        self._codec = codec

    def __getitem__(self, id: str) -> T:
        blob = self._table.blob(id)
        if blob is None:
            raise KeyError(id)
        return self._codec.read(self._table.objects, id, blob)

    def __contains__(self, id: object) -> bool:
        return isinstance(id, str) and self._table.blob(id) is not None

    def __iter__(self) -> Iterator[str]:
        for shard in self._table.shards():
            yield from self._table.ids(shard)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def changed_since(self, earlier: Records[T]) -> set[str]:
        """The ids that were written or deleted between the two versions. No record is decoded."""
        return set(self._table.changes_since(earlier._table))

    def readable(self) -> tuple[dict[str, T], list[str]]:
        """Every record that can be read, and a line naming each that can't."""
        found, damaged = {}, []
        for shard in self._table.shards():
            try:
                ids = list(self._table.ids(shard))
            except Damaged as error:
                damaged.append(f"the records in shard {shard} are damaged: {error}")
                continue
            for id in ids:
                try:
                    found[id] = self[id]
                except Damaged as error:
                    damaged.append(str(error))
                except KeyError:
                    damaged.append(f"record {id} is damaged: it is not where its id belongs")
        return found, damaged

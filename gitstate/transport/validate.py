"""Check the records that arrive from a remote. Only what changed is looked at."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import msgspec

from gitstate.errors import Damaged
from gitstate.layout import RECORD_ID, SUFFIX, Table, shard_of
from gitstate.objects import FILE, FOLDER, Entry, Objects
from gitstate.records import MAX_RECORD_BYTES
from gitstate.transport.clocks import PAST, STAMP

SHARDS = frozenset(f"{n:02x}" for n in range(256))
Withhold = Callable[[Any], str | None] | None


@dataclass(slots=True)
class Sifted:
    changes: dict[str, str | None] = field(default_factory=dict)
    refused: dict[str, str] = field(default_factory=dict)
    """Why, by record id, or by path for what is no record."""


def sift(table: Table, base: Table, withhold: Withhold = None) -> Sifted:
    """The sound changes from `base` to `table`. A refused record counts as unchanged."""
    sifted, arrived = Sifted(), {}
    for shard, name, entry in _differences(table, base, sifted.refused):
        id, path = name.removesuffix(SUFFIX), f"records/{shard}/{name}"
        if entry is None:
            sifted.changes[id] = None
        elif not (name.endswith(SUFFIX) and RECORD_ID.fullmatch(id) and shard_of(id) == shard):
            sifted.refused[path] = f"{path!r} is not where a record belongs"
        elif entry.mode != FILE:
            sifted.refused[id] = f"record {id} is not a plain file"
        else:
            arrived[id] = entry.id
    sizes = table.objects.sizes(arrived.values())
    for id, blob in arrived.items():
        if fault := _fault(table.objects, blob, sizes[blob], withhold):
            sifted.refused[id] = f"record {id} {fault}"
        else:
            sifted.changes[id] = blob
    return sifted


def strays(table: Table) -> Iterator[str]:
    for name in table.root.keys() - {"format", "records", STAMP, PAST}:
        yield f"{name!r} is no part of a collection"


def check_history(objects: Objects, commits: Iterable[str]) -> None:
    """Building on a project's commit would carry it, and its history, wherever the state goes."""
    for commit in commits:
        Table.at(objects, commit, f"commit {commit[:12]}")


def _differences(
    table: Table, base: Table, refused: dict[str, str]
) -> Iterator[tuple[str, str, Entry | None]]:
    for shard in table.shard_entries.keys() | base.shard_entries.keys():
        entry = table.shard_entries.get(shard)
        if entry == base.shard_entries.get(shard):
            continue
        if entry and (shard not in SHARDS or entry.mode != FOLDER):
            path = f"records/{shard}"
            refused[path] = f"{path!r} is not a folder of records"
            continue
        now, then = table.shard(shard), base.shard(shard)
        for name in {name for name, _ in now.items() ^ then.items()}:
            yield shard, name, now.get(name)


def _fault(objects: Objects, blob: str, size: int, withhold: Withhold) -> str | None:
    if size > MAX_RECORD_BYTES:
        return f"is larger than {MAX_RECORD_BYTES >> 20} MiB"
    try:
        record = msgspec.json.decode(objects.blob(blob))
        return withhold(record) if withhold else None
    except (Damaged, msgspec.DecodeError, UnicodeError, RecursionError) as error:
        return f"is damaged: {error}"

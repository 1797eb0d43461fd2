"""Merge two versions of one note, field by field.

It works on JSON, so that the fields of a newer jouet survive. The result doesn't depend on which
side is ours, so every clone reaches the same one.
"""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime
from typing import Any

import msgspec

import gitstate
from jouet.notes.draft import MAX_ANSWERS, MAX_DEPS
from jouet.notes.links import MAX_LINKS
from jouet.notes.record import Note

Json = dict[str, Any]

VERIFICATION = ("verified_at", "verified_commit")
VERDICTS = ("retired", "objections")
LOST = "replaced by another version in a merge"
NO_ROOM = "a merge had no room for these answers: "


def resolve(conflict: gitstate.Conflict[Any]) -> dict[str, Any] | None:
    """Settle a note that two clones changed. None keeps both, when either is not a note."""
    base, ours, theirs = conflict.base, conflict.ours, conflict.theirs
    try:
        for version in (base, ours, theirs):
            msgspec.convert(version, Note | None)
    except msgspec.ValidationError:
        return None
    if ours is None or theirs is None:
        # Only new words outweigh a removal: a new link or a confirmation doesn't.
        kept = ours or theirs
        return {conflict.id: kept if _text(kept or {}) != _text(base or {}) else None}
    return {conflict.id: _merge(base, ours, theirs)}


def merged(one: Note, other: Note) -> Note:
    """Two versions whose common ancestor is not known."""
    first, second = (msgspec.json.decode(msgspec.json.encode(note)) for note in (one, other))
    return one if one == other else msgspec.convert(_merge(None, first, second), Note)


def _merge(base: Json | None, *sides: Json) -> Json:
    older, newer = sorted(sides, key=lambda side: (_time(side["updated_at"]), _canonical(side)))
    note = _three_way(base, older, newer)
    note["created_at"] = min(older["created_at"], newer["created_at"], key=_time)
    note["updated_at"] = newer["updated_at"]
    note["links"] = _merge_lists(base, older, newer, "links")[:MAX_LINKS]
    answers = _merge_lists(base, older, newer, "answers")
    note["answers"] = answers[:MAX_ANSWERS]
    note["objections"] = _merge_objections(base, older, newer)
    worded_so = [side for side in (older, newer) if _text(side) == _text(note)]
    if len(worded_so) < len(sides):
        note["phrasings"] = worded_so[0].get("phrasings") if worded_so else None
    if not (older.get("proposed") and newer.get("proposed")):
        note.pop("proposed", None)  # Nothing turns an accepted behavior back into a draft.

    # Hashes vouch for the words that they were verified against, and so does a verdict.
    if _text(older) == _text(newer):
        first, last = sorted((older, newer), key=lambda side: _time(side["verified_at"]))
        note["deps"] = _united_deps(base, first, last)
        note |= {field: last.get(field) for field in VERIFICATION}
    elif older["body"] != newer["body"]:
        author = newer if note["body"] == newer["body"] else older
        note |= {field: author.get(field) for field in ("deps", *VERDICTS, *VERIFICATION)}

    history = _unique([*older.get("history", ()), *newer.get("history", ())])
    if lost := _lost_text(base, older, note, history):
        history.append({"at": newer["updated_at"], "why": LOST, **lost})
    if spare := answers[MAX_ANSWERS:]:
        history.append({"at": newer["updated_at"], "why": NO_ROOM + "; ".join(spare)})
    note["history"] = sorted(history, key=lambda entry: _time(entry["at"]))
    known = Note.__struct_fields__
    return {
        key: value for key, value in note.items() if key not in known or value not in (None, [])
    }


def _three_way(base: Json | None, older: Json, newer: Json) -> Json:
    """Each field from the side that changed it, or from the newer if both did."""
    if base is None:
        unknown = {key: older[key] for key in older.keys() - set(Note.__struct_fields__)}
        return unknown | newer
    result = {}
    for key in older.keys() | newer.keys():
        side = older if newer.get(key) == base.get(key) else newer
        if key in side:
            result[key] = side[key]
    return result


def _merge_lists(base: Json | None, older: Json, newer: Json, field: str) -> list[str]:
    """What either side has, less what either side removed."""
    old, new = older.get(field, []), newer.get(field, [])
    removed = set((base or {}).get(field, ())) - (set(old) & set(new))
    return [item for item in dict.fromkeys(new + old) if item not in removed]


def _merge_objections(base: Json | None, older: Json, newer: Json) -> list[Json]:
    """Without a base, one that only the older side has may have been cleared since."""
    was, old, new = (side.get("objections", []) for side in (base or older, older, newer))
    kept = [each for each in _unique(old + new) if each not in was or (each in old and each in new)]
    return sorted(kept, key=lambda each: (_time(each["at"]), _canonical(each)))


def _united_deps(base: Json | None, first: Json, last: Json) -> list[Json]:
    was, early, late = (
        {(dep["path"], dep.get("symbol")): dep for dep in side.get("deps", ())}
        for side in (base or {}, first, last)
    )
    # Without a base, a dep that only the earlier side has may be one that has moved since.
    keys = [key for key in late | early if key not in was or (key in early and key in late)]
    # Past the limit, the deps that were verified last are enough for the same words.
    deps = []
    for key in keys if base and 0 < len(keys) <= MAX_DEPS else late:
        one, other = early.get(key, {}), late.get(key, {})
        latest = other.get("hashes", [])
        hashes = [hash for hash in one.get("hashes", ()) if hash not in latest] + latest
        deps.append(one | other | {"hashes": hashes})
    return deps


def _lost_text(base: Json | None, older: Json, note: Json, history: list[Json]) -> Json:
    return {
        field: older[field]
        for field in ("title", "body")
        if all(older[field] != kept.get(field) for kept in (note, base or {}, *history))
    }


def _text(note: Json) -> tuple[object, object]:
    return note.get("title"), note.get("body")


def _unique(entries: Iterable[Json]) -> list[Json]:
    return list({_canonical(entry): entry for entry in entries}.values())


def _canonical(value: Json) -> bytes:
    return msgspec.json.encode(value, order="sorted")


def _time(text: str) -> datetime:
    return msgspec.convert(text, datetime)

"""Carry what recall remembers of a repository's sessions through the personal repository."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import msgspec

import gitstate
from jouet.base.caller import Caller
from jouet.base.redact import redact_json, require_rules
from jouet.base.settings import SYNC_TIMEOUT_MS
from jouet.recall import NAMESPACE, catch_up, repositories
from jouet.recall.record import Remembered, join
from jouet.recall.store import Store


def exchange(
    caller: Caller, url: str, listing: Mapping[str, str], *, prompts: bool, dry_run: bool
) -> list[gitstate.SyncReport]:
    """A collection in which a session was forgotten gets a new history there, by force."""
    assert caller.worktree
    ids = repositories.ids(caller, caller.worktree.common_dir)
    timeout = caller.settings[SYNC_TIMEOUT_MS] / 1000
    resolvers = dict.fromkeys(ids, _settle)
    reports = []
    with Store.writing(caller, catch_up.PATIENCE_SECONDS) as store:
        remote = gitstate.Remote(store.with_credentials(), url, timeout=timeout, prompts=prompts)
        erased = [] if dry_run else [id for id in ids if store.flag("erase-there", id).exists()]
        if not dry_run:
            catch_up.run(caller, store)
            for id in ids:
                if not store.flag("synced", id).exists():
                    store.raise_flag("synced", id)
        before = store.tips()
        if erased:
            done = gitstate.publish_compaction(
                remote, NAMESPACE, wanted=erased.__contains__, withhold=_secret, resolvers=resolvers
            )
            reports.append(done)
            for id in () if done.refused else erased:
                store.raise_flag("erase-here", id)  # The old history has just been fetched again.
                store.flag("erase-there", id).unlink()
        reports.append(
            gitstate.sync(
                remote,
                NAMESPACE,
                wanted=lambda id: id in ids and id not in erased,
                withhold=_secret,
                resolvers=resolvers,
                listing=listing,
                dry_run=dry_run,
            )
        )
        if erased or (not dry_run and store.tips() != before):
            _erase_what_others_forgot(store, before)
            catch_up.run(caller, store, only_seen=True)
    return reports


def _erase_what_others_forgot(store: Store, before: Mapping[str, str]) -> None:
    for id, tip in before.items():
        then, now = store.collection(id).read(tip), store.collection(id).read()
        changed = (now.get(key) for key in now.changed_since(then) if key in then)
        if any(session and session.forgotten for session in changed):
            store.raise_flag("erase-here", id)
    store.erase_history()


def _secret(record: Any) -> str | None:
    """A rule for secrets may be newer than the record."""
    is_clean = redact_json(record) == record
    require_rules()
    if is_clean:
        return None
    return f"holds a secret; to erase it, run `jouet recall --forget {record.get('id')}`"


def _settle(conflict: gitstate.Conflict[Any]) -> dict[str, Any] | None:
    """Forgetting wins. Otherwise the version that goes on longer does, with the turns of both."""
    try:
        sides = [msgspec.convert(one, Remembered) for one in (conflict.ours, conflict.theirs)]
    except msgspec.ValidationError:
        return None
    earlier, later = sorted(sides, key=lambda one: (one.ended, msgspec.json.encode(one)))
    return {conflict.id: msgspec.to_builtins(join(earlier, later))}

"""Opt a repository in to sync, and say what then travels where."""

from __future__ import annotations

import re
from collections.abc import Sequence

from msgspec.structs import replace

import gitstate
from gitstate.remote import without_credentials
from jouet import recall
from jouet.base.caller import Caller
from jouet.base.errors import NotFound, Precondition, Usage
from jouet.base.records import Record
from jouet.base.redact import redact
from jouet.base.text import some, unicode
from jouet.store import repository_id
from jouet.store.checkout import NAMESPACE, Checkout
from jouet.sync import opt_in, personal_repository
from jouet.sync.repository import PERSONAL, personal_namespace, push_url

SHARED_UNASKED = "notes"
COLLECTIONS = ("handoffs", "notes", "receipts", "wind")


class Route(Record, frozen=True):
    remote: str
    url: str | None
    """None when the remote is no longer configured."""
    namespace: str
    id: str | None = None
    collections: tuple[str, ...] = ()
    """Empty for all of them."""


def to_personal(checkout: Checkout, id: str | None = None) -> None:
    """The id is worked out once and kept, so that renaming a remote doesn't strand the state."""
    if id is not None and not re.match(opt_in.ID, id):
        hint = "use up to 100 of a-z and 0-9, in words joined by . _ or -"
        raise Usage(f"{id!r} can't be a repository's id", hint=hint)
    _require_personal(
        checkout, "run `jouet sync init URL`, or share with a team by `--remote NAME`"
    )
    common_dir = checkout.repository.common_dir
    choice = opt_in.read(common_dir)
    opt_in.write(common_dir, replace(choice, id=id or choice.id or repository_id.of(checkout)))


def recall_to_personal(checkout: Checkout) -> None:
    """This is an opt-in of its own, which neither needs nor gives the one for other state."""
    _require_personal(checkout, "run `jouet sync init URL`")
    common_dir = checkout.repository.common_dir
    opt_in.write(common_dir, replace(opt_in.read(common_dir), recall=True))


def _require_personal(checkout: Checkout, hint: str) -> None:
    if personal_repository.url(checkout.caller) is None:
        raise Precondition("there is no personal repository yet", hint=hint)


def to_remote(checkout: Checkout, name: str, more: Sequence[str] = ()) -> None:
    """`more` replaces what an earlier call asked for."""
    repository = checkout.repository
    if name not in (names := repository_id.remote_names(repository)):
        hint = f"it has {some(names)}" if names else "add it with `git remote add`"
        raise NotFound(f"this repository has no remote named {_shown(name)}", hint=hint)
    known = sorted({*COLLECTIONS, *gitstate.collections(repository, NAMESPACE)})
    if unknown := [collection for collection in more if collection not in known]:
        raise Usage(f"there is no collection {some(unknown)}", hint=f"use {', '.join(known)}")
    choice = opt_in.read(repository.common_dir)
    urls = choice.urls | {name: push_url(repository, name)}
    remotes = choice.remotes | {name: tuple(sorted({SHARED_UNASKED, *more}))}
    opt_in.write(repository.common_dir, replace(choice, remotes=remotes, urls=urls))


def is_the_project(caller: Caller, url: str) -> bool:
    """Whether `url` is a remote of the repository that the caller is in: an easy wrong paste."""
    if caller.worktree is None:
        return False
    repository = Checkout.of(caller).repository
    theirs = (push_url(repository, name) for name in repository_id.remote_names(repository))
    spellings = (
        without_credentials(personal_repository.absolute(caller, one))
        .rstrip("/")
        .removesuffix(".git")
        for one in (url, *filter(None, theirs))
    )
    return next(spellings) in set(spellings)


def personal_url(caller: Caller) -> str | None:
    url = personal_repository.url(caller)
    return url and _shown(url)


def routes(checkout: Checkout) -> list[Route]:
    choice = opt_in.read(checkout.repository.common_dir)
    found = []
    if choice.id:
        url = personal_url(checkout.caller)
        found.append(Route(PERSONAL, url, personal_namespace(choice.id), id=choice.id))
    if choice.recall:
        url = personal_url(checkout.caller)
        found.append(Route(PERSONAL, url, recall.NAMESPACE, collections=("remembered sessions",)))
    for name, collections in choice.remotes.items():
        url = _shown(push_url(checkout.repository, name)) or None
        found.append(Route(f"remote {name}", url, NAMESPACE, collections=collections))
    return found


def _shown(url: str) -> str:
    return redact(without_credentials(unicode(url)))

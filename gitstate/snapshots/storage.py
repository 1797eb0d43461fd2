"""Keep snapshots in the private store if there is one, or else in the project's refs.

The private store also has a second commit for each snapshot. It holds the files as they were in
HEAD, which a merge needs after the project has dropped them. Its message has the snapshot's dates,
so that finding an expired or a repeated one reads no manifest.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from datetime import datetime
from typing import NamedTuple

import msgspec

from gitstate import refs
from gitstate.errors import Damaged, GitFailed, GitStateError, NewerFormat
from gitstate.objects import FILE, Entry, Objects
from gitstate.private_store import BASES, PrivateStore, copy
from gitstate.repository import Repository
from gitstate.snapshots.capture import excess
from gitstate.snapshots.manifest import EXECUTABLE, REGULAR, Manifest, decode, encode

ID_LENGTH = 12
MANIFEST = "manifest.json"
MAX_BASE_BYTES = 100_000_000


class Summary(NamedTuple):
    created: datetime
    expires: datetime
    content: str
    """A hash of all but the dates."""

    @classmethod
    def of(cls, manifest: Manifest) -> Summary:
        undated = msgspec.structs.replace(manifest, created=datetime.min, expires=datetime.min)
        return cls(manifest.created, manifest.expires, hashlib.sha256(encode(undated)).hexdigest())


class Storage:
    def __init__(self, project: Repository, namespace: str) -> None:
        self.project, self.namespace = project, namespace
        self.private = PrivateStore(project) if project.private else None
        self.home = self.private.repository if self.private else project
        self._bases = f"refs/{BASES}/{namespace.removeprefix('refs/')}"

    def writing(self) -> AbstractContextManager[refs.Writer]:
        return self.private.writing() if self.private else refs.writing(self.project)

    def commits(self) -> dict[str, tuple[Repository, str]]:
        """Each snapshot's place, by id. One stays in the project until it can be moved."""
        places = (self.project, self.home) if self.private else (self.project,)
        found: dict[str, tuple[Repository, str]] = {}
        for place in places:
            with suppress(PermissionError):
                found |= {id: (place, c) for id, c in refs.on_disk(place, self.namespace).items()}
        return found

    def summaries(self) -> Iterator[tuple[str, Summary]]:
        """Of those that can be read."""
        noted = {}
        if self.private and self.private.exists():
            fields = "--format=%(refname:lstrip=-1) %(subject)"
            rows = self.home.attempt("for-each-ref", fields, f"{self._bases}/").stdout
            noted = dict(row.partition(b" ")[::2] for row in rows.splitlines())
        for id, (place, commit) in self.commits().items():
            try:
                yield id, msgspec.json.decode(noted[id.encode()], type=Summary)
            except (KeyError, UnicodeError, msgspec.DecodeError):
                with suppress(Damaged, NewerFormat), Objects(place) as objects:
                    yield id, Summary.of(load(objects, id, commit))

    def put(self, objects: Objects, manifest: Manifest, source: Repository) -> str:
        """Store a snapshot whose blobs are in `objects`, and return its id."""
        tree = blobs(manifest) | {MANIFEST: Entry(FILE, objects.add_blob(encode(manifest)))}
        commit = objects.add_commit(objects.add_tree(tree), (), "Snapshot of uncommitted work")
        bases = self._add_bases(objects, manifest, source)
        with self.writing() as writer:
            if self.private:
                objects.skip_stored()
            objects.flush()
            self._name(writer, commit[:ID_LENGTH], commit, bases)
        return commit[:ID_LENGTH]

    def take_in(self, id: str, commit: str, source: Repository) -> None:
        """Store a snapshot that `source` has, just as it is, even if it can't be read."""
        with self.writing() as writer, Objects(self.home) as objects:
            bases = None
            if self.private:
                copy(source, self.home, commit)
                with suppress(Damaged, NewerFormat):
                    bases = self._add_bases(objects, load(objects, id, commit), self.project)
                objects.flush()
            self._name(writer, id, commit, bases)

    def remove(self, id: str) -> None:
        self.remove_refs(f"{self.namespace}/{id}", f"{self._bases}/{id}")

    def remove_refs(self, *names: str) -> None:
        if self.private and self.private.exists():
            with self.writing():
                self.private.delete(*names)
        for name in names:
            if commit := refs.read(self.project, name):
                with refs.writing(self.project) as writer:
                    writer.swap(name, commit, None)

    def _name(self, writer: refs.Writer, id: str, commit: str, bases: str | None) -> None:
        ref = f"{self.namespace}/{id}"
        if not writer.swap(ref, None, commit):
            raise GitStateError(f"{ref} already holds something else")
        if bases:
            with suppress(GitFailed):  # The work itself is safe.
                writer.swap(f"{self._bases}/{id}", None, bases)

    def _add_bases(self, objects: Objects, manifest: Manifest, source: Repository) -> str | None:
        if not self.private:
            return None
        wanted = {
            item.base.id
            for item in manifest.items
            if item.base and item.base.mode in (REGULAR, EXECUTABLE) and item.blobs()
        }
        tree = {}
        with Objects(source.offline()) as theirs:
            sizes = theirs.sizes(wanted)
            for id in wanted.difference(excess(sizes, MAX_BASE_BYTES, lambda _: 0)):
                with suppress(Damaged):  # A partial clone, or another machine's commit.
                    tree[id] = Entry(FILE, objects.add_blob(theirs.blob(id)))
        summary = msgspec.json.encode(Summary.of(manifest)).decode()
        return objects.add_commit(objects.add_tree(tree), (), summary)


def blobs(manifest: Manifest) -> dict[str, Entry]:
    ids = [manifest.pack, *(id for item in manifest.items for id in item.blobs())]
    return {id: Entry(FILE, id) for id in ids if id}


def load(objects: Objects, id: str, commit_id: str) -> Manifest:
    """Read and check a snapshot, which may have come from anyone."""
    try:
        commit = objects.commit(commit_id)
        tree = objects.tree(commit.tree)
        if MANIFEST not in tree:
            raise Damaged("it has no manifest")
        manifest = decode(objects.blob(tree.pop(MANIFEST).id))
        # Anything more would be pushed without `contents` having shown it.
        if commit.parents or tree != blobs(manifest):
            raise Damaged("it doesn't hold just what its manifest names")
    except (Damaged, NewerFormat) as error:
        raise type(error)(f"snapshot {id}: {error}") from error
    return manifest

"""Repositories that sync notes and snapshots through a bare remote."""

from datetime import UTC, datetime, timedelta

import gitstate
from tests.gitstate.stories import REF, collection, put
from tests.support.repos import Repo

APP = "refs/app"
NOW = datetime(2030, 1, 1, tzinfo=UTC)


class Replica:
    def __init__(self, repo, url):
        self.repo, self.url = repo, url
        self.open(collection(repo).repository)

    def open(self, repository):
        self.repository = repository
        self.notes = gitstate.Collection(repository, REF, str)
        self.remote = self.reaching(self.url)
        self.snapshots = gitstate.Snapshots(repository, f"{APP}/snapshots")

    def reaching(self, url, **options):
        return gitstate.Remote(self.repository, str(getattr(url, "path", url)), **options)

    def put(self, **changes):
        put(self.notes, **changes)
        return self

    def sync(self, url=None, **options):
        remote = self.reaching(url) if url else self.remote
        return gitstate.sync(remote, APP, **{"snapshots": lambda _: True} | options)

    def publish(self, url=None, **options):
        remote = self.reaching(url) if url else self.remote
        return gitstate.publish_compaction(remote, APP, **options)

    def save(self, text, days=1):
        self.repo.write({"work.txt": text})
        return self.snapshots.save(label=text, now=NOW, keep_for=timedelta(days)).id

    @property
    def records(self):
        return dict(self.notes.read())

    @property
    def saved(self):
        return {snapshot.label for snapshot in self.snapshots.list()}


def replicas(folder, url, count):
    return [Replica(Repo.init(folder / f"replica{n}"), url) for n in range(count)]


def sync_all(*replicas):
    for replica in replicas:
        replica.sync()


def reachable(repo):
    """The text of every object that any ref or reflog keeps alive."""
    ids = repo.git("rev-list", "--objects", "--no-object-names", "--all", "--reflog")
    return repo.git("cat-file", "--batch", stdin=ids + "\n" if ids else "")


def empty(remote):
    for ref in remote.git("for-each-ref", "--format=%(refname)").split():
        remote.git("update-ref", "-d", ref)


def plant(remote, path, content, mode="100644", ref=REF):
    """Commit any entry at all on the remote, as a broken or careless program might."""

    def rebuilt(tree, names):
        rows = remote.git("ls-tree", "-z", tree).split("\0")[:-1] if tree else []
        entries = {name: head for head, name in (row.split("\t") for row in rows)}
        name, *rest = names
        if rest:
            below = entries[name].split()[2] if name in entries else None
            entries[name] = f"040000 tree {rebuilt(below, rest)}"
        else:
            blob = remote.git("hash-object", "-w", "--stdin", stdin=content)
            entries[name] = f"{mode} blob {blob}"
        listing = "".join(f"{head}\t{name}\0" for name, head in entries.items())
        return remote.git("mktree", "-z", stdin=listing)

    commit = remote.git("commit-tree", "-p", ref, "-m", "By hand", rebuilt(ref, path.split("/")))
    remote.git("update-ref", ref, commit)

"""Create, fill, pack, check and rebuild the private store."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from gitstate import refs
from gitstate.disk import adding_objects, pack_of, store_pack, sync_folders
from gitstate.errors import GitFailed, GitStateError
from gitstate.repository import REDIRECTING, Repository, complaint

CONFIG = """\
[core]
\trepositoryFormatVersion = 1
\tbare = true
\tfsync = all
[extensions]
\tobjectFormat = {}
[repack]
\twriteBitmaps = false
\tupdateServerInfo = false
[pack]
\tthreads = 1
\twindowMemory = 64m
"""
STORE_LOCK = "gitstate-store.flock"
PACKING_LOCK = "gitstate-packing.flock"
EVENTS, DELETED_SOMETHING = "events", "deleted-something"
BASES = "bases"  # Refs under this name only help a snapshot, which is whole without them.
RESTORE_SCRATCH = "gitstate-restore"
MAX_PACKS = 20
MAX_LOOSE_FOLDERS = 220  # Of 256, which about 500 loose objects fill.

Kind = Literal["restored", "interrupted", "rebuilt"]


class Event(NamedTuple):
    """Something that the user should hear of."""

    kind: str
    """`restored` (a collection), `interrupted` (the restore of a snapshot) or `rebuilt`."""
    subject: str
    """The collection's ref, the snapshot's id, or the folder of what could not be kept."""


class PrivateStore:
    """The store of a repository from `with_private_store`. It is made on the first write."""

    def __init__(self, project: Repository) -> None:
        if project.private is None:
            raise ValueError("this repository has no private store")
        self.project, self.folder = project, project.private
        self.repository = _bare(project, self.folder)

    def exists(self) -> bool:
        return os.path.lexists(self.folder)

    @contextmanager
    def writing(self) -> Iterator[refs.Writer]:
        """Wait for the other writers. Objects that no ref names are safe until this ends."""
        with refs.locked(self.project, STORE_LOCK) as lock:
            if not self.exists():
                self._create(self.folder)
            yield refs.Writer(self.repository, lock)

    def with_our_objects(self, repository: Repository) -> Repository:
        """`repository`, in which git can read the objects of this store too."""
        # In quotes, a colon in the path separates nothing.
        spelled = "".join(f"\\{byte:03o}" for byte in os.fsencode(self.repository.objects_dir))
        borrowed = {"GIT_ALTERNATE_OBJECT_DIRECTORIES": f'"{spelled}"'} if self.exists() else {}
        return replace(repository, env={**repository.env, **borrowed})

    def delete(self, *names: str) -> None:
        """Remove refs, broken ones too, while holding `writing`. `pack` erases what they held."""
        self.note_deletion()
        for name in names:
            (self.folder / name).unlink(missing_ok=True)
        if (self.folder / "packed-refs").exists():  # Someone has run `git gc` here.
            deletions = "".join(f"delete {name}\n" for name in names)
            self.repository.git("update-ref", "--stdin", stdin=deletions.encode())
        sync_folders((self.folder / name).parent for name in names)

    def note_deletion(self) -> None:
        (self.folder / DELETED_SOMETHING).touch()

    def needs_packing(self) -> bool:
        objects = self.repository.objects_dir
        try:
            return (
                (self.folder / DELETED_SOMETHING).exists()
                or len(os.listdir(objects)) > MAX_LOOSE_FOLDERS
                or len(list(objects.glob("pack/*.pack"))) > MAX_PACKS
            )
        except OSError:
            return False

    def pack(self) -> None:
        """Put everything into one pack, and erase whatever has been deleted."""
        if not self.exists():
            return
        git = self.repository.git
        with refs.locked(self.project, PACKING_LOCK), adding_objects(self.repository):
            # The search for similar files is slow and deletes nothing, so writers go on meanwhile.
            git("repack", "-adkq")
            with self.writing():
                git("repack", "-adq", "--window=0")
                git("prune", "--expire=now")
                (self.folder / DELETED_SOMETHING).unlink(missing_ok=True)

    def damage(self) -> str | None:
        """What is wrong with the store, if anything. This reads every object."""
        if not self.exists():
            return None
        if not os.access(self.folder, os.R_OK | os.X_OK) and self.folder.is_dir():
            return "it belongs to another user, or may not be read"
        try:
            done = self.repository.attempt("fsck", "--no-dangling", "--no-progress")
        except GitFailed:
            return "it is not a folder"
        if done.returncode == 0:
            return None
        lines = (done.stderr + done.stdout).splitlines()
        done.stderr = next((line for line in lines if not line.startswith(b"notice:")), b"")
        return complaint(done)

    def rebuild(self) -> Path | None:
        """Start a new store from what can be read of this one.

        If anything can't be, the old one is set aside, and its new folder returned.
        """
        with refs.locked(self.project, PACKING_LOCK), refs.locked(self.project, STORE_LOCK) as lock:
            new = self.folder.with_suffix(".new")
            shutil.rmtree(new, ignore_errors=True)
            self._create(new)
            is_whole = self._salvage(refs.Writer(_bare(self.project, new), lock))
            aside = Path(tempfile.mktemp(prefix="damaged-store-", dir=self.folder.parent))
            if self.exists():
                self.folder.rename(aside)
            new.rename(self.folder)
            sync_folders([self.folder.parent])
            if is_whole:
                shutil.rmtree(aside, ignore_errors=True)
                return None
            self.record("rebuilt", str(aside))
            return aside

    def set_aside(self) -> list[Path]:
        """The damaged stores that `rebuild` has left."""
        return sorted(self.folder.parent.glob("damaged-store-*"))

    def record(self, kind: Kind, subject: str) -> None:
        with suppress(OSError), (self.folder / EVENTS).open("ab") as events:
            events.write(os.fsencode(f"{kind} {subject}\0"))

    def take_events(self) -> list[Event]:
        """What has happened since this was last called."""
        path, rows = self.folder / EVENTS, []
        with suppress(OSError):
            rows = os.fsdecode(path.read_bytes()).split("\0")[:-1]
            path.unlink()
        return [Event(*row.partition(" ")[::2]) for row in dict.fromkeys(rows)]

    def _create(self, folder: Path) -> None:
        """By hand, so that none of the user's templates or defaults apply."""
        draft = folder.with_name(f"{folder.name}.draft")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700, parents=True)
        for name in ("objects/pack", "objects/info", "refs"):
            (draft / name).mkdir(parents=True)
        texts = {"HEAD": "ref: refs/heads/none\n", "config": CONFIG}
        for name, text in texts.items():
            with (draft / name).open("w") as file:
                file.write(text.format(self.project.object_format))
                file.flush()
                os.fsync(file.fileno())
        sync_folders([draft / "objects", draft])
        draft.rename(folder)
        sync_folders([folder.parent, self.project.common_dir])

    def _salvage(self, writer: refs.Writer) -> bool:
        """Copy each ref whose objects are sound. Returns whether all were."""
        if not os.access(self.repository.objects_dir, os.R_OK | os.X_OK):
            return not self.exists()
        source, lost = self.with_our_objects(writer.repository), set()
        # The mark that a snapshot is shared sorts after it. Alone, it would mean a deletion.
        for name, commit in sorted(refs.on_disk(self.repository, "refs").items()):
            try:
                if name.rpartition("/")[2] not in lost:
                    pack = pack_of(source, commit)
                    writer.repository.git("index-pack", "--stdin", "--strict", stdin=pack)
                    writer.swap(f"refs/{name}", None, commit)
            except (GitStateError, ValueError):
                if not name.startswith(f"{BASES}/"):
                    lost.add(name.rpartition("/")[2])
        return not lost


def spare_of(ref: str) -> str:
    return ref.replace("refs/", "refs/spare/", 1)


def copy(source: Repository, target: Repository, commit: str, *, beyond: str | None = None) -> None:
    """Give `target` the objects of `commit`. It has those of `beyond` already."""
    store_pack(target, pack_of(source, commit, *([f"^{beyond}"] if beyond else [])))


def _bare(project: Repository, folder: Path) -> Repository:
    """Named outright, so that git can't mistake the project for it when it is damaged."""
    theirs = ("GIT_CONFIG", *REDIRECTING)
    env = {name: value for name, value in project.env.items() if not name.startswith(theirs)}
    env |= {"GIT_DIR": str(folder), "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    return Repository(None, folder, folder, project.object_format, env)

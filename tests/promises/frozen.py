"""A home and its repositories as two text files, which can be thawed in any folder.

Both files are sections under `=== ` headings. `files.txt` has the files, refs among them, and
`objects.txt` the git objects. What depends on where the home is, is a `{{placeholder}}`.
"""

import hashlib
import json
import os
import re
import sqlite3
import sys
import zlib
from contextlib import closing
from functools import cache
from pathlib import Path

from dulwich.object_store import DiskObjectStore
from dulwich.objects import Blob, ShaFile, Tree, object_class

import jouet
from tests.support.repos import Repo

FIXTURES = Path(__file__).parent / "stored"
GIT_DIRS = {
    "repo": "repo/.git",
    "config": "home/.local/share/jouet/config.git",
    "remote": "remote.git",
    "private": "repo/.git/jouet/store.git",
    "recall": "home/.local/share/jouet/recall/store.git",
}
# Caches, locks, and what git makes for itself.
LEFT_OUT = re.compile(
    r"^(tmp|run|home/\.cache)/|\.git/(objects|hooks|logs|info)/"
    r"|(\.gitconfig|[./]f?lock|/index|/description|/COMMIT_EDITMSG)$"
)
HEADING = "\n=== "
WIND_NOTE, PAGE = re.compile(r"wind-notes/\w+\.\w+\.json$"), "{{page}}"


def placeholders(root):
    """Some names are digests of a path, so how they are made is a promise too."""
    return {
        "{{root}}": str(root),
        "{{root as Claude Code spells it}}": re.sub(r"\W", "-", str(root)),
        "{{bin}}": str(Path(sys.executable).parent),
        "{{prefix}}": sys.prefix,
        "{{package}}": str(Path(jouet.__file__).parent),
        "{{sha256 of the git dir}}": hashlib.sha256(bytes(root / "repo/.git")).hexdigest()[:32],
        "{{crc32 of the worktree}}": _crc32(ascii(str(root / "repo"))),
        "{{crc32 of the route}}": _crc32(f"{root}/remote.git refs/jouet/repos/shop"),
    }


def _crc32(text):
    return f"{zlib.crc32(text.encode()):08x}"


def _page(text):
    """The digest in the name of a wind note's file, which covers its repository's path."""
    note = json.loads(text)
    identity = [note["kind"], note["key"], note.get("repository", "")]
    return hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:20]


def freeze(root, folder):
    folder.mkdir(parents=True)
    for name, sections in (("files.txt", _files(root)), ("objects.txt", _objects(root))):
        text = "".join(f"{HEADING}{heading}\n{body}" for heading, body in sections)
        for placeholder, value in placeholders(root).items():
            text = text.replace(value, placeholder)
        (folder / name).write_text(text)


def _files(root):
    for path in sorted(filter(Path.is_file, root.rglob("*"))):
        name, stat = str(path.relative_to(root)), path.stat()
        if not LEFT_OUT.search(name):
            body = _dump(path) if path.suffix == ".sqlite" else path.read_text()
            if WIND_NOTE.search(name):
                name = name.replace(_page(body), PAGE)
            yield f"{stat.st_mode & 0o777:o} {int(stat.st_mtime)} {name}", body


def _dump(path):
    with closing(sqlite3.connect(path)) as database:
        (version,) = database.execute("PRAGMA user_version").fetchone()
        return "\n".join([f"PRAGMA user_version = {version};", *database.iterdump()])


def _objects(root):
    stores = _stores(root)
    for id in sorted({id for store in stores.values() for id in store}):
        holders = [name for name, store in stores.items() if id in store]
        found = stores[holders[0]][id]
        body = found.as_raw_string()
        if isinstance(found, Tree):
            body = b"".join(b"%o %s %s\n" % (mode, sha, name) for name, mode, sha in found.items())
        kind = "hex" if b"\0" in body else found.type_name.decode()
        text = body.hex(" ", -16) if kind == "hex" else body.decode()
        yield f"{kind} {id.decode()} {' '.join(holders)}", text


def thaw(folder, root):
    """Returns the time of the last write."""
    files, objects = (_sections(folder / name, root) for name in ("files.txt", "objects.txt"))
    by_id = {id: (kind, holders, body) for (kind, id, *holders), body in objects}
    for holder in {holder for _, holders, _ in by_id.values() for holder in holders}:
        for folder in ("objects/pack", "refs"):
            (root / GIT_DIRS[holder] / folder).mkdir(parents=True)
    stores = _stores(root)

    # Filling in a placeholder changes an object's id, and so that of whatever names it.
    def renamed(text):
        return re.sub(r"\b[0-9a-f]{40}\b", lambda id: written(id[0]), text)

    @cache
    def written(id):
        if id not in by_id:
            return id
        kind, holders, body = by_id[id]
        made = _object(kind.encode(), renamed(body).encode())
        for holder in holders:
            stores[holder].add_object(made)
        return made.id.decode()

    for id in by_id:
        written(id)
    for (mode, modified, name), body in files:
        path = root / (name.replace(PAGE, _page(body)) if PAGE in name else name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".sqlite":
            with closing(sqlite3.connect(path)) as database:
                database.executescript(body)
        else:
            path.write_text(renamed(body))
        path.chmod(int(mode, 8))
        os.utime(path, (int(modified), int(modified)))
    Repo(root / "repo").git("reset")
    return max(int(modified) for (_, modified, _), _ in files)


def _sections(path, root):
    text = path.read_text()
    for placeholder, value in placeholders(root).items():
        text = text.replace(placeholder, value)
    parts = (section.partition("\n") for section in text.split(HEADING)[1:])
    return [(heading.split(), body) for heading, _, body in parts]


def _object(kind, body):
    if kind == b"hex":
        return Blob.from_string(bytes.fromhex(body.decode()))
    if kind != Tree.type_name:
        return ShaFile.from_raw_string(object_class(kind).type_num, body)
    tree = Tree()
    for mode, id, name in map(bytes.split, body.splitlines()):
        tree.add(name, int(mode, 8), id)
    return tree


def _stores(root):
    folders = {name: root / path / "objects" for name, path in GIT_DIRS.items()}
    return {name: DiskObjectStore(folder) for name, folder in folders.items() if folder.exists()}

"""A place for objects that `git fsck` rejects, such as a tree that holds `..` or `.git`.

The sound records among them can still be read and built on, and the repository stays clean.
"""

from __future__ import annotations

import copy
import dataclasses
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gitstate.remote import Remote


@contextmanager
def quarantined(remote: Remote) -> Iterator[Remote]:
    """The same remote, fetching into a temporary store that borrows from the repository's."""
    with tempfile.TemporaryDirectory(prefix="gitstate-") as folder:
        for name in ("info", "pack"):
            Path(folder, name).mkdir()
        Path(folder, "info/alternates").write_bytes(os.fsencode(remote.repository.objects_dir))
        env = {**remote.repository.env, "GIT_OBJECT_DIRECTORY": folder}
        apart = copy.copy(remote)
        apart.repository = dataclasses.replace(remote.repository, env=env)
        yield apart

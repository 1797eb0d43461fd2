"""A temporary place for fetched objects that must stay out of the repository.

Those are snapshots on their way to a private store, and objects that `git fsck` rejects, such as a
tree that holds `.git`. The sound records among the latter can still be read and built on.
"""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gitstate.remote import Remote


@contextmanager
def quarantined(remote: Remote) -> Iterator[Remote]:
    """The same remote, fetching into a temporary store that borrows from the repository's."""
    with tempfile.TemporaryDirectory(prefix="gitstate-") as folder:
        yield remote.seen_from(remote.repository.writing_objects_to(Path(folder)))

"""`make promises`: record what is new on the surface, and freeze this version's formats once.

With a name, it only freezes, into a folder of that name.
"""

import os
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from jouet import __version__
from tests.promises import frozen, story, surface
from tests.promises.user import User
from tests.support.sandbox import sealed_environment


@contextmanager
def new_user():
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        with mock.patch.dict(os.environ, sealed_environment(root), clear=True):
            yield User(root)


def freeze(version):
    for name, tell in ((version, story.tell), (f"{version}/sequel", story.tell_the_sequel)):
        if not (folder := frozen.FIXTURES / name).exists():
            with new_user() as jouet:
                tell(jouet)
                frozen.freeze(jouet.root, folder)
            print(f"Froze the stored formats of {name}.")


def record():
    for name, look in surface.PARTS.items():
        with new_user() as jouet:
            now = set(look(jouet))
        kept = surface.recorded(name)
        surface.file(name).write_text("".join(f"{line}\n" for line in sorted(kept | now)))
        print(f"{name}: {len(now - kept)} added")
        for line in sorted(kept - now):
            print(f"  no longer holds: {line}")


if sys.argv[1:]:
    freeze(sys.argv[1])
else:
    record()
    freeze(__version__)

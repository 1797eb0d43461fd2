"""Stops a Python process from touching the real home, and logs the attempt.

The sandbox puts this folder on PYTHONPATH, so every Python that a test starts loads it.
"""

import os
import sys

EVENTS = {"open", "os.listdir", "os.scandir", "os.mkdir", "os.remove", "os.rmdir", "os.rename"}
EVENTS |= {"os.symlink", "os.link", "os.chmod", "os.truncate", "sqlite3.connect"}


def refuse_real_home(event, args):
    if event not in EVENTS or "GUARD_LOG" not in os.environ:
        return
    home, *allowed = os.environ["GUARD_PATHS"].split(os.pathsep)
    for arg in args[:2]:
        if isinstance(arg, str | bytes | os.PathLike):
            path = os.path.normpath(os.fsdecode(arg)) + "/"
            if path.startswith(home) and not path.startswith(tuple(allowed)):
                with open(os.environ["GUARD_LOG"], "a", errors="replace") as log:
                    log.write(f"{event} {path}\n")
                raise PermissionError(f"a test touched the real home: {path}")


sys.addaudithook(refuse_real_home)

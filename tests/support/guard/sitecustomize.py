"""Stops a Python process from touching the real home, and logs the attempt.

The sandbox puts this folder on PYTHONPATH, so every Python that a test starts loads it.
"""

import os
import sys

EVENTS = {"open", "os.listdir", "os.scandir", "os.mkdir", "os.remove", "os.rmdir", "os.rename"}
EVENTS |= {"os.symlink", "os.link", "os.chmod", "os.truncate", "sqlite3.connect"}
PATHS = (str, bytes, os.PathLike)


def refuse_real_home(event, args):
    if event in EVENTS and (paths := os.environ.get("GUARD_PATHS")):
        home, *allowed = paths.split(os.pathsep)
        for arg in args[:2]:
            if type(arg) is str or isinstance(arg, PATHS):
                path = os.path.normpath(arg if type(arg) is str else os.fsdecode(arg)) + "/"
                if path.startswith(home) and not path.startswith(tuple(allowed)):
                    with open(os.environ["GUARD_LOG"], "a", errors="replace") as log:
                        log.write(f"{event} {path}\n")
                    raise PermissionError(f"a test touched the real home: {path}")


sys.addaudithook(refuse_real_home)

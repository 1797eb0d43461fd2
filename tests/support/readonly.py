"""A folder that a command really can't write, even as root, which ignores file modes."""

import os
import shutil
import subprocess

import pytest

# The `cd` matters when the command starts inside the folder: it would still see the old mount.
MOUNT_THEN_RUN = 'mount --bind -o ro "$0" "$0" && cd "$PWD" && exec "$@"'


def read_only(path):
    """An argv prefix under which `path` is read-only. Skips the test where that can't be had."""
    if shutil.which("unshare"):
        prefix = ["unshare", "--map-root-user", "--mount", "sh", "-c", MOUNT_THEN_RUN]
        prefix.append(os.path.abspath(path))
        if subprocess.run([*prefix, "test", "!", "-w", path], capture_output=True).returncode == 0:
            return prefix
    pytest.skip("needs a mount namespace")

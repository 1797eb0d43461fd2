"""Real mise, offline and inside the throwaway home."""

import os
import shutil
from pathlib import Path

import pytest

from tests.support.sandbox import PROJECT

MISE = shutil.which("mise", path=PROJECT / ".tools/mise/bin") or shutil.which("mise")


def mise_environment(env):
    """What to add to a sealed environment for mise to be on its PATH. Skips the test without."""
    if not MISE:
        pytest.skip("needs mise: `make mise` installs it")
    home = Path(env["HOME"])
    folder = home / "mise-bin"
    folder.mkdir(exist_ok=True)
    if not (folder / "mise").exists():
        (folder / "mise").symlink_to(MISE)
    return {
        "PATH": os.pathsep.join([str(folder), env["PATH"]]),
        "MISE_OFFLINE": "1",
        "MISE_SYSTEM_CONFIG_DIR": str(home / "mise-system"),
        # mise would otherwise read the files of every folder above the test's.
        "MISE_CEILING_PATHS": str(home.parent.parent),
    }

"""Compile the hook's native client while the package is built. Without a compiler, leave it out."""

import os
import shlex
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

SOURCE, PROGRAM = "jouet/hook/native_client.c", "jouet/hook/native-client"


class NativeClient(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        compiler = shlex.split(os.environ.get("CC", "cc"))
        Path(self.root, PROGRAM).unlink(missing_ok=True)
        try:
            subprocess.run([*compiler, "-O2", "-o", PROGRAM, SOURCE], cwd=self.root, check=True)
        except (OSError, subprocess.CalledProcessError) as error:
            self.app.display_warning(f"Hooks will use the slower Python client: {error}")
            return
        build_data["artifacts"].append(f"/{PROGRAM}")
        build_data.update(pure_python=False, infer_tag=True)

"""What setup needs to know about the hook."""

from __future__ import annotations

import shlex
import sys
from collections.abc import Mapping

from jouet.hook import client, git, workers


def command(agent: str, kind: str) -> str:
    """Once jouet is gone, Python would exit 2, which agents take for a deny."""
    words = [sys.executable, "-EPS", client.__file__, agent, kind]
    return f"{shlex.join(words)} 2>/dev/null || true"


def git_command(hook: str) -> str:
    return shlex.join(git.argv(hook))


def stop_workers(env: Mapping[str, str]) -> None:
    workers.stop_all(dict(env))

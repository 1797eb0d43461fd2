"""Whether a person is there to answer the session whose hook we run in."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from jouet import agents

WORDS_BEFORE_ARGUMENTS = 3
"""An interpreter, one option of its own, and the program."""


def is_unattended(agent: str, env: Mapping[str, str], pid: int) -> bool:
    """No agent's payload tells, so this goes by how its program was started."""
    headless = agents.part(agent, "headless")
    programs = (headless.PROGRAM, *getattr(headless, "ALIASES", ()))
    return bool(env.get("CI") or headless.is_running(env, _arguments(programs, pid)))


def _arguments(programs: Sequence[str], pid: int) -> Sequence[str]:
    """Of the nearest process above `pid` that runs one of `programs`."""
    import psutil

    with suppress(psutil.Error):
        process = psutil.Process(pid)
        for above in (process, *process.parents()):
            argv = above.cmdline()
            for at, word in enumerate(argv[:WORDS_BEFORE_ARGUMENTS], 1):
                if Path(word).name.removesuffix(".js") in programs:
                    return argv[at:]
    return ()

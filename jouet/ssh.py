"""What the user's ssh makes of a remote's host."""

from __future__ import annotations

import os
import re
from contextlib import suppress

from jouet import tools
from jouet.caller import Caller

SECONDS = 2


def host_behind(alias: str, caller: Caller) -> str:
    """The `HostName` that `~/.ssh/config` gives `alias`. This connects to nothing."""
    config = caller.places.home / ".ssh/config"
    if config.is_file():
        argv = ["ssh", "-G", "-F", str(config), alias]
        with suppress(tools.NoAnswer):
            said = tools.ask(argv, cwd=caller.cwd, env=caller.env, seconds=SECONDS)
            if found := re.search(rb"(?m)^hostname (\S+)", said):
                return os.fsdecode(found[1]).lower()
    return alias

"""Writing rules and asking about calls, as a hook would."""

import os
import time
from pathlib import Path

from jouet import shell
from jouet.agents.events import Call
from jouet.base.caller import Caller
from jouet.rules.in_force import judge_call
from jouet.rules.verdict import Case
from tests.support.hooks import PATIENT, Session

DEPLOY = """\
[[rule]]
name = "deploy"
mode = "deny"
message = "Deploys go through CI."
match.command = "mytool deploy"
examples = { fires = "mytool deploy", quiet = "mytool status" }
"""


def caller(where, **env):
    # A minute on, the files have settled and may be cached.
    return Caller(Path(where), os.environ | env, os.getpid(), lambda: time.time() + 60)


def write_rule(text, name="mine.toml"):
    path = Path(os.environ["XDG_CONFIG_HOME"]) / "jouet/rules" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path


def ask(where, call, **env):
    call = Call("shell", "Bash", command=call) if isinstance(call, str) else call
    line = None if call.command is None else shell.parse(call.command)
    return judge_call(Case(caller(where, **env), call, line, live=True))


def fired(where, call, **env):
    verdict = ask(where, call, **env)
    assert verdict.faults == ()
    return {each.name: "overridden" if each.overridden else each.mode for each in verdict.firings}


def denied(where, command="mytool deploy"):
    """Whether the installed hook stops the command."""
    return Session(where, env=PATIENT).before(command).get("permissionDecision") == "deny"

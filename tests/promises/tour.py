"""Every command with `--json`, in the home that the story leaves."""

import json
import os
import re
import socket

from tests.promises import story
from tests.support.transcripts import Claude

LEFT_OUT = {
    "hook": "It answers in the agent's dialect.",
    "mcp": "It speaks MCP.",
    "ui": "It serves until it is stopped.",
    "proxy on": "It starts a server.",
    "full-output": "It needs the id of an output, which is random.",
    "pr status": "It needs GitHub.",
    "pr threads": "It needs GitHub.",
    "wait ci": "It needs GitHub.",
    "wait http": "It needs a web server.",
    "wait daemon": "It needs pitchfork.",
    "task apply": "It needs mise.",
    "notes model download": "It needs the network.",
}
A_MONDAY = 1736164800  # Noon on 6 January 2025, so that the report's weeks never move.
BEHAVIOR = {"id": "cents", "title": "A total is whole cents", "body": "cart.py:total rounds."}

LOOKING = """
    | --version | doctor | settings | agent-help | skill | handoff --list | job ls | job logs build
    rule list | rule show no-auto | rule show discard-work | rule test no-auto --replay | rule log
    rule gap | explain 'sudo git -C . push -f origin > log' | snapshots | ledger | sessions | audit
    undo --list
    orient 'the total is a cent off' | lookup total | notes list | notes show rounding
    notes export | notes find total | notes drilldown rounding | notes usage | notes model status
    notes import | notes usage --machine | notes skills suggest cart.py
    notes skills list | notes skills scan --dry-run | notes maintain --dry-run
    report --until 2025-01-19 --weeks 2 | context --all | context --history | context probe --yes
    wind --all | wind show n1 | wind show t1 | wind show p1 | wind effect | wind digest s1
    proxy status | proxy estimate | proxy off | test -- true
    wind memories | unwind | task list | routine list | run greet | work list | share --list
    recall hello | recall --show s1 | why cart.py | report --by session --until 2025-01-19
    sync status | sync --dry-run | sync resolve | state show | state show handoffs | state log
"""
CHANGING = """
    notes check | notes check --strict | notes touched | notes verify --dry-run | pickup
    notes confirm rounding | notes behavior list | notes behavior md | notes behavior propose
    notes behavior promote rounding | notes archive rounding | notes rm rounding
    notes restore rounding | notes model remove | wind adopt p1 | wind dismiss t1
    rule new no-mytool --from-note n1 | rule untrust | routine untrust | context revert 1 --yes
    context dismiss knitting --yes | job stop build | state import ../archive.json
    rule disable git | rule enable git | rule mode git warn | rule allow | rule rm no-mytool
    settings set handoff.keep_days 9 | settings unset handoff.keep_days | handoff --stop-changes
"""
REFUSED = """
    no-such-command | notes behavior accept none | notes skills review none | share no-auto
    rule show none | undo none | wind adopt n1 | state purge
"""
LEAVING = """
    sync disable | state repair | state compact --yes | state purge --yes | setup --uninstall --yes
"""


def take(jouet):
    story.tell(jouet)
    for week in range(2):
        old = Claude(jouet.home, cwd=jouet.repo.path, at=A_MONDAY + week * 7 * 24 * story.HOUR)
        old.prompt("hello").shell("ls").say("Done.").write(modified=old.at)
    _each(jouet, LOOKING)
    jouet("learn --dry-run", JOUET_LEARN="1")
    _each(jouet, REFUSED)
    jouet("pickup --restore", code=None)
    jouet.repo.git("restore", ".")
    snapshot = min(jouet("snapshots")["snapshots"], key=lambda each: each["created"])["id"]
    jouet("snapshots list")
    jouet(f"snapshots restore {snapshot}")
    jouet(f"snapshots drop {snapshot}")
    jouet(f"wind release {(jouet.root / 'review-lease').read_text()}")
    jouet("notes behavior add -", json.dumps(BEHAVIOR))
    jouet.repo.write({"cart.py": story.CART.replace("2", "3")})
    _each(jouet, CHANGING)
    with socket.create_server(("127.0.0.1", 0)) as server:
        jouet(f"wait port 127.0.0.1:{server.getsockname()[1]}")
    jouet(f"wait pid {os.getpid()} --timeout 0", code=None)
    # With no token, a pull request is something that could not be gathered.
    jouet.repo.git("remote", "add", "upstream", "https://github.com/example/shop.git")
    _each(jouet, "handoff | handoff --list | pickup | state show handoffs")
    _each(jouet, LEAVING)


def _each(jouet, lines):
    for line in re.split(r"[|\n]", lines.strip()):
        jouet(line.strip(), code=None)

"""Things for the page to show, made in this process."""

from datetime import UTC, datetime

from jouet.handoff.write import Request, hand_off
from jouet.store.config_repo import ConfigRepo
from jouet.wind.note import Note, RuleDraft, TaskDraft, key_of
from jouet.wind.notebook import Notebook
from tests.support.hooks import eventually
from tests.support.notes import CART, add_note, caller_in, checkout_of, sample_project

RULE = """\
[[rule]]
name = "no-pip"
message = "Use uv."
match = { command = "pip" }
examples = { fires = ["pip install x"], quiet = ["ls"] }
"""
DRAFTS = {
    "rule": {"draft": RuleDraft("no-pip", RULE)},
    "task": {"task": TaskDraft("check", "make test", "local", "only you run it")},
    "memory": {"memory": "/memories/pip.md"},
    "review": {"review": "session-1"},
}


def handoff(worktree, note=None):
    request = Request(note=note, pr=False)
    return hand_off(checkout_of(worktree), request, file=None, as_latest=True).handoff


def wind_note(repo, kind="rule", noticed="`pip` failed 5 times", **fields):
    fields = {"repository": str(repo.path), **DRAFTS[kind], **fields}
    now = datetime.now(UTC)
    note = Note(key=key_of(kind, noticed), kind=kind, noticed=noticed, created=now, **fields)
    Notebook(caller_in(repo), daily_cap=None).add([note])


def fresh_and_stale_notes(repo):
    sample_project(repo)
    fresh = add_note(repo, "Unknown countries pay no tax", "It is 0.", ["shop/tax.py:tax_rate"])
    stale = add_note(repo, "Totals are rounded once")
    repo.write({"shop/cart.py": CART.replace("net * (1 +", "net * (2 +")})
    return fresh, stale


def settle_rules(repo):
    """A rule that was written in the same clock tick as its record still looks edited by hand."""
    config = ConfigRepo(caller_in(repo))
    eventually(lambda: config.record_hand_edits() and config.mark())

"""What each released version stored still opens whole, and can be written to again.

The clock stands where it was when the fixture was written, so nothing in it has expired.
"""

import json
import os
import shutil

import pytest

from jouet.base.caller import Caller
from jouet.proxy.conversations import History
from tests.promises import frozen, story
from tests.promises.user import User

VERSIONS = sorted(folder.name for folder in frozen.FIXTURES.iterdir())
WITH_NOTES = [version for version in VERSIONS if version != "0.1.0"]

every_version = pytest.mark.parametrize("version", VERSIONS)
since_undo = pytest.mark.parametrize("version", WITH_NOTES[1:])
sequels = pytest.mark.parametrize("version", [f"{version}/sequel" for version in WITH_NOTES[1:]])
since_notes = pytest.mark.parametrize("version", WITH_NOTES)


@pytest.fixture
def jouet(version, tmp_path):
    return User(tmp_path, now=frozen.thaw(frozen.FIXTURES / version, tmp_path) + 1)


def column(rows, field):
    return [row.get(field) for row in rows]


@every_version
def test_a_handoff_with_its_changes_checks_and_jobs(jouet):
    picked = jouet("pickup --restore")
    handoff = picked["handoff"]

    assert handoff["note"] == "Tax is next."
    assert column(handoff["checks"], "result") == ["passed"]
    assert (jouet.repo / "todo.txt").read_text() == "Tax.\n"
    assert jouet("pickup .git/jouet/handoff.md")["handoff"] == handoff
    assert jouet.text("job logs build") == "built\n"

    jouet("job start --name again -- true")
    jouet("wait job again")
    later = jouet("handoff --no-pr --note Later")["handoff"]
    assert column(later["jobs"], "exit_code") == [0, 0]
    assert column(later["checks"], "command") == ["pytest -q"]
    assert column(jouet("handoff --list")["handoffs"], "note") == ["Later", "Tax is next."]
    jouet.repo.fsck()


@every_version
def test_a_snapshot_of_discarded_work(jouet):
    (saved,) = (s for s in jouet("snapshots")["snapshots"] if s["label"] == "before git reset")

    jouet(f"snapshots restore {saved['id']}")
    jouet(f"snapshots drop {saved['id']}")

    assert (jouet.repo / "README.md").read_text() == "A shop, nearly lost.\n"
    assert len(jouet("snapshots")["snapshots"]) == 1


@every_version
def test_rules_routines_settings_trust_and_gaps(jouet):
    fired = jouet("explain 'gh pr merge --auto; deploy'")["rules"]
    assert {rule["name"]: rule["mode"] for rule in fired} == {
        "no-auto": "deny",
        "no-deploy": "warn",
    }
    assert jouet("run ours")["result"] == "ours"
    assert column(jouet("routine list")["routines"], "status") == ["ready", "ready"]
    settings = {row["key"]: row.get("value") for row in jouet("settings")["settings"]}
    assert settings["handoff.keep_days"] == 45
    assert jouet("rule gap 'rules that know the weekday'")["count"] == 2

    jouet(f"rule new another {story.RULE} --author tester")
    log = jouet("rule log")["changes"]
    assert column(log, "rule") == ["another", "no-auto", "no-auto"]
    assert column(log, "why")[1:] == ["It was right.", "It skips review."]


@every_version
def test_the_ledger_and_a_recorded_session(jouet):
    before = jouet("ledger")["entries"]
    assert column(before, "exit_code").count(127) == 3
    assert {"git reset --hard", "pytest -q"} <= set(column(before, "shape"))
    assert jouet("wind import")["known"] == 6

    jouet.hook("pre-tool", tool_name="Bash", tool_input={"command": "ls"}, tool_use_id="t")
    assert "ls" in column(jouet("ledger")["entries"], "shape")

    jouet("record fix-login", json.dumps({"t": "prompt", "text": "and the logout"}))
    (digest,) = jouet("wind digest fix-login")["sessions"]
    assert digest["prompts"] == 2


@every_version
def test_wind_notes_and_a_claimed_review(jouet):
    assert {*column(jouet("wind --all")["notes"], "id")} - {"i1"} == {"n1", "p1", "t1"}
    assert jouet("wind show t1")["task"]["run"] == story.BUILD
    assert "mytool is gone." in jouet.text("wind show p1")

    jouet("rule new no-mytool --from-note n1")
    jouet("wind adopt p1")
    jouet("wind dismiss t1")
    states = {note["id"]: note["state"] for note in jouet("wind --all")["notes"]}
    states.pop("i1", None)  # Only later versions notice a repeated instruction.
    assert states == {"n1": "adopted", "p1": "adopted", "t1": "dismissed"}

    assert "claimed" in column(jouet("work list")["items"], "state")
    jouet(f"wind release {(jouet.root / 'review-lease').read_text()}")


@every_version
def test_sync_goes_on_from_where_it_was_and_a_new_clone_gets_it_all(jouet):
    assert not any("moved" in route for route in jouet("sync")["state"])
    jouet("handoff --no-pr --note Later")
    assert {"name": "handoffs", "pushed": 1} in jouet("sync")["state"][0]["moved"]
    records = jouet("state export")["collections"]

    jouet.repo = jouet.repo.clone("second")
    jouet("sync enable --id shop")
    jouet("sync")

    assert jouet("state export")["collections"] == records


@every_version
def test_an_archive_holds_what_the_refs_do(jouet):
    archived = json.loads((jouet.root / "archive.json").read_text())["collections"]
    assert jouet("state export")["collections"] == archived

    jouet.repo = jouet.repo.clone("second")
    jouet("state import ../archive.json")

    assert jouet("state export")["collections"] == archived
    assert len(jouet("snapshots")["snapshots"]) == 2


@every_version
def test_uninstalling_undoes_what_that_setup_did(jouet):
    jouet("setup --uninstall --yes")

    assert (jouet.home / ".claude/settings.json").read_text() == '{"model": "mine"}\n'
    assert not (jouet.home / ".claude/skills/jouet-handoff").exists()
    assert not (jouet.home / ".claude.json").exists()


@since_notes
def test_a_code_note_its_usage_and_its_export(jouet):
    note = jouet("notes show rounding")
    assert (note["body"], note["answers"]) == (story.NOTE["body"], story.NOTE["answers"])
    assert column(jouet("orient 'the total is a cent off'")["notes"], "status") == ["fresh"]
    assert jouet("notes usage")["hits"] == 2
    jouet("notes edit rounding --title 'Round once'")
    assert len(jouet("notes show rounding")["history"]) == len(note["history"]) + 1

    jouet.repo = jouet.repo.clone("second")
    jouet("notes add ../notes.jsonl")
    assert jouet("notes show rounding") == note


@since_notes
def test_the_queue_its_spending_and_what_was_learned(jouet):
    assert jouet("work list")["spent_today"] > 0
    reply = json.dumps({"notes": [], "assessments": []})
    lease = (jouet.root / "lease").read_text()

    assert jouet(f"work answer --lease {lease}", reply)["result"] == "done"
    assert "Fix the total" not in jouet.text("notes mine --git --dry-run")


@since_notes
def test_a_decision_about_context(jouet):
    jouet("context revert 1 --yes")

    assert not (jouet.repo / ".claude/settings.local.json").exists()
    assert jouet("context --history")["decisions"][0]["rows"][0]["name"] == "knitting"


@since_undo
def test_a_turn_can_be_undone(jouet):
    jouet("undo --yes")

    assert (jouet.repo / "ideas.txt").read_text() == "Free shipping.\n"


@since_undo
def test_a_remembered_session_outlasts_its_transcript(jouet):
    shutil.rmtree(jouet.home / ".claude/projects")

    assert "no, don't use mytool" in column(jouet("recall mytool")["hits"], "request")


@sequels
def test_saved_work_with_unpushed_commits(jouet):
    jouet("pickup --restore", code=None)

    assert jouet.repo.git("log", "--format=%s") == "Add tax\nStart"
    assert (jouet.repo / "todo.txt").read_text() == "Tax.\n"
    assert jouet("handoff --no-pr --with-changes")["handoff"]["changes"]["builds_on"]


@sequels
def test_an_open_question_and_a_whole_output(jouet):
    assert "npm publish" in jouet.text("rule allow")
    (kept,) = (jouet.home / ".local/state/jouet/outputs").iterdir()
    kept.parent.chmod(0o700)  # The fixture has no modes for folders.
    assert jouet.text(f"full-output {kept.name}") == story.LONG_OUTPUT


@sequels
def test_the_proxy_its_counts_and_its_clearings(jouet):
    caller = Caller(jouet.repo.path, dict(os.environ), os.getpid())
    assert History(caller, story.CALL_IDS).latest.cleared == story.CLEARED
    assert "claude: 1 model call through the proxy" in jouet.text("proxy status", code=None)

    jouet("proxy off")

    assert "127.0.0.1" not in (jouet.home / ".claude/settings.json").read_text()

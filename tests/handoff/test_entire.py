"""Entire doesn't install here, so a stand-in prints the output that it documents."""

import json
import os

import pytest

PROGRAM = '#!/bin/sh\ncd "$(dirname "$0")"\necho "$*" >> calls\n. "./$1"\n'
QUICK = {"JOUET_ENTIRE_TIMEOUT_MS": "1000"}


def checkpoint(session, day, message="work", year=2020):
    date = f"{year}-01-{day:02}T10:00:00+02:00"
    ids = {"checkpoint_id": f"{day:02}CHECKPOINT99", "session_id": session}
    return ids | {"agent": "Claude Code", "date": date, "message": message}


CHECKPOINTS = [
    checkpoint("first", 1),
    checkpoint("second", 2),
    checkpoint("third", 3),
    checkpoint("newest-session", 4),
    checkpoint("newest-session", 5, "\x1b[2J" + " x" * 100, year=2999),
    checkpoint("mine", 6),
]
SESSION = {
    "session_id": "newest-session",
    "agent": "Codex",
    "status": "ended",
    "last_active": "2020-01-05T10:00:00.123456789Z",
    "ended_at": None,
    "files_touched": ["mise.lock"],
}


@pytest.fixture
def entire(tmp_path, jouet):
    folder = tmp_path / "entire"
    folder.mkdir()
    (folder / "entire").write_text(PROGRAM)
    (folder / "entire").chmod(0o755)
    (folder / "status").write_text("echo '● Enabled · branch main'")
    (folder / "auth").write_text("echo 'Logged in'")
    for name, rows in {"checkpoint": CHECKPOINTS, "session": [SESSION]}.items():
        (folder / name).write_text(f"cat <<'END'\n{json.dumps(rows)}\nEND")
    os.environ["PATH"] += f"{os.pathsep}{folder}"
    os.environ["JOUET_SESSION_ID"] = "mine"
    jouet("handoff", "--no-pr")
    assert not (folder / "calls").exists()
    return folder


def test_earlier_sessions_are_listed_newest_first(jouet, entire):
    picked = jouet("pickup", "--json").json

    assert picked["accurate"]
    newest, *others = picked["entire"].pop("sessions")
    assert picked["entire"] == {"checkpoints": 5, "since_handoff": 1, "more_sessions": 1}
    assert [session["id"] for session in others] == ["third", "second"]
    assert newest == {
        "id": "newest-session",
        "agent": "Codex",
        "status": "ended",
        "last_active": "2020-01-05T10:00:00.123457Z",
        "checkpoints": 2,
        "last_checkpoint": {
            "id": "05CHECKPOINT99",
            "date": "2999-01-05T10:00:00+02:00",
            "message": "\x1b[2J" + " x" * 47 + " …",
        },
        "files": ["mise.lock"],
    }
    assert set((entire / "calls").read_text().splitlines()) == {
        *("status", "auth status", "checkpoint list --json", "session list --json")
    }


def test_a_shared_checkpoint_counts_for_each_session_and_a_full_list_says_so(jouet, entire):
    shared = checkpoint("mine", 2) | {"session_ids": ["earlier", "mine"]}
    (entire / "checkpoint").write_text(f"echo '{json.dumps([shared] * 100)}'")

    found = jouet("pickup", "--json").json["entire"]

    assert [(each["id"], each["checkpoints"]) for each in found["sessions"]] == [("earlier", 100)]
    assert found["notes"] == ["any checkpoints before the last 100"]


def test_a_teammate_without_entire_hears_nothing_of_it(repo, jouet):
    repo.commit({".entire/settings.json": "{}"})
    jouet("handoff", "--no-pr")

    assert "entire" not in jouet("pickup", "--json").json


def test_the_text_ends_with_the_commands_that_show_more(jouet, entire):
    printed = jouet("pickup").out

    assert "- Codex `newest-s` (ended, active " in printed
    assert "More: `entire session info newest-session`, " in printed
    assert "\x1b" not in printed


@pytest.mark.parametrize(
    ("file", "script"),
    [
        ("status", "echo '○ Disabled · branch enabled'"),
        ("status", "echo '○ not set up (run `entire enable` to get started)'"),
        ("auth", "exit 1"),
        ("auth", "echo 'Not logged in.'"),
        ("auth", "echo '✕ Login for example.invalid is no longer valid'"),
    ],
)
def test_nothing_is_said_where_entire_is_not_in_use(jouet, entire, file, script):
    (entire / file).write_text(script)

    assert "entire" not in jouet("pickup", "--json").json


def test_it_can_be_turned_off(jouet, entire):
    assert "entire" not in jouet("pickup", "--json", env={"JOUET_ENTIRE": "false"}).json
    assert not (entire / "calls").exists()


@pytest.mark.parametrize(
    ("file", "script"),
    [
        ("status", "sleep 60"),
        ("checkpoint", "echo '[{'"),
        ("session", "sleep 60"),
        ("session", "exit 2"),
    ],
)
def test_a_call_that_fails_is_one_note(jouet, entire, file, script):
    (entire / file).write_text(script)

    (note,) = jouet("pickup", "--json", env=QUICK).json["entire"]["notes"]

    assert f"entire {file}" in note
    assert "could not be gathered" in jouet("pickup", env=QUICK).out

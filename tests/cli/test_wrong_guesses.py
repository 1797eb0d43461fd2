"""A command that is typed nearly right works, or says what to type."""

import pytest

from jouet.base import hook_log
from jouet.cli.app import run
from jouet.sessions.catalog import moment
from tests.support.notes import caller_in
from tests.support.transcripts import Claude


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("explain git push -f", "`jouet explain 'git push -f'`"),
        ("explain git push", "`jouet explain 'git push'`"),
        ("why is it slow", "`jouet recall 'is it slow'`"),
        ("notes search vat", "'search'; run `jouet lookup vat`"),
        ("backup", "`jouet state export`"),
        ("redo", "`jouet undo ID`"),
        ("allow K7", "`jouet rule allow K7`"),
        ("help undo", "`jouet undo --help`"),
        ("help", "`jouet --help`"),
        ("job list", "`jouet job ls`"),
        ("rule add x", "`jouet rule new x`"),
        ("wait srv --timeout 5", "`jouet wait job srv --timeout 5`"),
        ("wait prot 80", "Did you mean 'port'?"),
        ("why a.py --wrong", "`jouet why --help`"),
    ],
)
def test_a_usage_error_names_the_command_that_was_meant(typed, advice, repo, monkeypatch, capsys):
    monkeypatch.chdir(repo)

    assert run(typed.split()) == 2
    assert advice in capsys.readouterr().err


def test_a_sentence_for_a_file_or_a_setting_under_the_wrong_name(jouet):
    assert "--text" in jouet("notes", "add", "Totals are rounded once", code=3).err
    assert "work.runner?" in jouet("settings", "set", "runner.enabled", "false", code=3).err


def test_sessions_are_chosen_by_agent_and_by_everyday_times(home, repo, jouet):
    Claude(home, "s1", repo.path).prompt("Hello").write()
    now = caller_in(repo).clock()

    assert "s1" in jouet("sessions", "--agent", "claude", "--since", "yesterday").out
    assert moment("1w", now) == moment("7d", now)
    assert moment("2d", now) < moment("yesterday", now) < moment("today", now) <= now


def test_a_person_who_types_hook_gets_its_usage_and_no_fault_is_logged(repo, jouet):
    assert "usage: jouet hook AGENT EVENT" in jouet("hook").err
    assert hook_log.recent_faults(caller_in(repo)) == []

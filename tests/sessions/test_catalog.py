import os
import time

import pytest

from jouet.base.caller import Caller
from jouet.base.errors import NotFound, Usage
from jouet.sessions import catalog
from tests.support.transcripts import Claude, Codex


@pytest.fixture(autouse=True)
def history(home):
    now = time.time()
    Claude(home, "aa1", cwd=home / "app").prompt("hi").write(modified=now - 3 * 86400)
    Claude(home, "sub", parent="aa1").say("hi").write()
    archived = home / ".codex/archived_sessions/rollout.jsonl.zst"
    Codex(home, "aa2", cwd=home / "app2").write(archived, modified=now - 7200)


@pytest.fixture
def chosen(home):
    def chosen(*args, env=(), **selectors):
        caller = Caller(home, os.environ | dict(env), 1)
        return [each.header.id for each in catalog.choose(caller, *args, **selectors)]

    return chosen


def test_sessions_are_listed_newest_first(jouet):
    assert [line.split("\t")[:4] for line in jouet("sessions").out.splitlines()] == [
        ["aa2", "codex", "2h ago", "~/app2"],
        ["aa1", "claude", "3d ago", "~/app"],
    ]
    assert "1 more" in jouet("sessions", "--limit", "1").err


def test_selectors(chosen, home):
    assert chosen(since="1d") == chosen(last=True) == ["aa2"]
    assert chosen(".codex/archived_sessions/rollout.jsonl.zst") == ["aa2"]
    assert chosen(since="2020-01-01", project=home / "app") == ["aa1"]
    assert chosen("aa", harness="claude") == ["aa1"]
    assert chosen(last=True, env={"CLAUDE_CODE_SESSION_ID": "aa1"}) == ["aa1"]


def test_the_agents_own_variables_move_their_folders(chosen, home):
    moved = {"CLAUDE_CONFIG_DIR": home / ".claude", "CODEX_HOME": home / ".codex"}
    env = {name: str(at.rename(home / name)) for name, at in moved.items()}

    assert chosen(since="9d", env=env) == ["aa2", "aa1"]


def test_a_selector_that_fits_none_or_several_says_so(chosen):
    with pytest.raises(Usage, match="aa2, aa1"):
        chosen("aa")
    with pytest.raises(NotFound, match="zz"):
        chosen("zz")
    with pytest.raises(Usage, match="not a time"):
        chosen(since="lately")

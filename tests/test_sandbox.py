import os
import sys
from pathlib import Path

from tests.support.sandbox import REAL_HOME, run, sealed_environment


def test_tests_live_in_a_throwaway_home(home):
    assert Path.home() == home != REAL_HOME
    ours = {name for name in os.environ if name.startswith(("JOUET_", "CLAUDE_", "CODEX_"))}
    assert ours == {"JOUET_LEARN", "JOUET_CONTEXT_SUGGEST", "JOUET_RECALL_BACKGROUND"}


def test_a_process_that_touches_the_real_home_is_stopped_and_logged(tmp_path):
    pretend_home = tmp_path / "pretend-real"
    pretend_home.mkdir()
    env = sealed_environment(tmp_path / "inner", real_home=pretend_home)

    script = f"open('{pretend_home}/x', 'w')"
    run(sys.executable, "-c", script, cwd=tmp_path, env=env, code=1)

    assert not (pretend_home / "x").exists()
    assert "pretend-real/x" in Path(env["GUARD_LOG"]).read_text()

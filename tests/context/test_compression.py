"""Shorter outputs. The samples come from `tests.bench.eval_compression --size 30 --save`."""

import json
import re
import sys
from pathlib import Path

import pytest

from jouet.context.compression import levels, outputs
from jouet.shell import parse
from tests.bench.eval_compression import PROGRAMS, missing
from tests.support.context import ROOMY, Claude
from tests.support.hooks import NO_WORKER, Session
from tests.support.proxy import caller

SAMPLES = Path(__file__).with_name("samples")
PASSES = "".join(f"tests/test_a.py::test_{n} PASSED\n" for n in range(200)) + "200 passed in 1s\n"
SECRET = "ghp_" + "a1B2c3D4e5F6" * 3


@pytest.mark.parametrize("level", ["medium", "strong"])
@pytest.mark.parametrize("tool", PROGRAMS)
def test_every_failing_test_and_every_location_stays(tool, level, monkeypatch):
    monkeypatch.setattr(levels, "SHORTEST_CUT", 0)
    monkeypatch.setitem(levels.ROOM, "medium", (100, 50))  # The samples are small.
    whole = (SAMPLES / f"{tool}.txt").read_text()

    short = levels.compress(whole, level).text

    assert missing(tool, 30, short) == []
    # The sample of tsc has too few errors for any two to be alike.
    assert len(short) < len(whole) * 0.7 or tool == "tsc"
    assert short.endswith(levels.compress(whole, "light").text.splitlines()[-1] + "\n")


def test_the_light_level_loses_nothing():
    noisy = "\x1b[31mred\x1b[0m\n 10% |#  |\r100% |###|\nfirst\rsecond\ncrlf\r\n" + "again!\n" * 50
    plain = "red\n100% |###|\nfirst\nsecond\ncrlf\r\nagain!\n[the line above, 49 more times]\n"

    assert levels.compress(noisy, "light") == (plain, "")
    assert levels.compress(PASSES, "light").text == PASSES


def test_what_is_no_report_is_not_cut():
    prose = "".join(f"line {n} of something else\n" for n in range(300))
    chosen = caller(JOUET_COMPRESS_BUILD_TEST_LINT="strong")

    assert levels.compress(prose, "strong") == (prose, "")
    for line in ("cat log.txt", "cat a.py && pytest", "jouet test -- pytest", "git diff"):
        assert outputs.of_command(chosen, parse(line).commands, PASSES) == PASSES
    assert len(outputs.of_command(chosen, parse("cd a && pytest").commands, PASSES)) < 300


def test_nothing_is_cut_unless_the_whole_output_can_be_kept(tmp_path):
    (file := tmp_path / "file").touch()
    sandboxed = caller(XDG_STATE_HOME=str(file))
    nowhere = caller(XDG_STATE_HOME=str(file), TMPDIR=str(file))

    short = outputs.compressed(sandboxed, "build_test_lint", "medium", PASSES)

    assert outputs.whole(caller(), re.search(r"full-output (\w+)", short)[1]) == PASSES
    assert outputs.compressed(nowhere, "build_test_lint", "medium", PASSES) == PASSES


def test_jouet_test_keeps_the_exit_code_and_the_whole_output_is_one_command_away(jouet):
    script = f"import sys; print({SECRET!r}); print({PASSES!r}, end=''); sys.exit(7)"

    short = jouet("test", "--", sys.executable, "-c", script, "--json", code=7).out

    assert "200 passed" in short and "left out 1 line of detail and 198 lines of passes" in short
    whole = jouet(*re.search(r"`jouet (.*)`", short)[1].split()).out
    assert whole.endswith(PASSES) and SECRET not in whole
    assert "no program" in jouet("test", "--", "no-such-program", code=3).err
    jouet("full-output", "../proxy", code=3)


def test_rules_and_checks_see_through_jouet_test():
    (command,) = parse("jouet test --level strong -- git push --force").commands

    assert command.argv == ("git", "push", "--force") and command.owns_success


def test_compression_is_off_until_chosen_for_a_row_and_the_report_shows_it(home, repo, jouet):
    Claude(home, cwd=repo.path).shell("pytest", PASSES, tokens=ROOMY).work().write()
    session = Session(repo.path, env=NO_WORKER)

    def after_pytest():
        response = {"stdout": PASSES, "stderr": "kept"}
        return session.hook("post-tool", **session.call("pytest -v"), tool_response=response)

    assert after_pytest() == {}
    assert "--compress" in jouet("context", "apply", "build_test_lint", "--yes", code=2).err
    jouet("context", "apply", "build_test_lint", "--compress", "medium", "--yes")

    answer = after_pytest()
    assert "200 passed" in answer["updatedToolOutput"]["stdout"]
    assert answer["updatedToolOutput"]["stderr"] == "kept" and "allow" not in json.dumps(answer)
    assert "took 1 output of build_test_lint from 6.5k to " in jouet("report").out

    jouet("context", "revert", "1", "--yes")
    assert after_pytest() == {} and not (home / ".config/jouet/config.local.toml").exists()

import os
import shutil
import sys
from pathlib import Path

import jouet
from jouet.base.caller import Caller
from jouet.sessions import audit, store
from tests.support.sandbox import run
from tests.support.transcripts import Claude

ASK = """
from pathlib import Path
from jouet.base.caller import Caller
from jouet.sessions import store

def summarize(path):
    print("read", end=" ")
    return 7

asked = [Path("transcript")]
found = store.summaries(Caller.this_process(), "n", int, summarize, asked, store.no_progress, print)
print(*found.values(), end="")
"""


def test_a_change_to_any_features_code_outdates_what_was_kept(tmp_path):
    package = shutil.copytree(
        Path(jouet.__file__).parent, tmp_path / "jouet", ignore=shutil.ignore_patterns("*.pyc")
    )
    (tmp_path / "transcript").touch()

    def kept():
        return run(sys.executable, "-c", ASK, cwd=tmp_path).out

    assert [kept(), kept()] == ["read 7", "7"]
    (package / "context/measuring/daily_totals.py").write_text("")
    assert kept() == "read 7"


def test_a_summary_outlasts_a_narrower_question_but_not_its_transcript(home):
    gone, stays, asked = (Claude(home).prompt("go").write() for _ in range(3))

    def sizes(*paths):
        caller = Caller.this_process()
        return store.summaries(caller, "sizes", int, os.path.getsize, paths, count, print)

    def count(answers, total):
        read.append(total)
        return answers

    read = []
    sizes(gone, stays)
    gone.unlink()
    sizes(asked)

    assert sizes(stays, asked) == {stays: stays.stat().st_size, asked: asked.stat().st_size}
    assert read == [2, 1, 0]
    assert len(store.Cached(Caller.this_process(), dict, "sizes").get()) == 2


def test_a_transcript_that_can_no_longer_be_read_has_no_stale_summary(home):
    path, problems = Claude(home).prompt("go").say("done").write(), []

    def counts():
        asked = "audit", audit.Counts, audit.of_file, [path], store.no_progress, problems.append
        return store.summaries(Caller.this_process(), *asked)

    assert list(counts()) == [path]
    path.write_text("junk")

    assert counts() == {}
    assert len(problems) == 1 and "is not a transcript" in problems[0]

import shutil
import sys
from pathlib import Path

import jouet
from tests.support.sandbox import run

ASK = """
from pathlib import Path
from jouet.sessions.cache import Cache

cache, transcript = Cache(Path("cache"), int), Path("transcript")
print(cache.get(transcript), end="")
cache.put(transcript, 7)
cache.save()
"""


def test_a_change_to_any_features_code_outdates_what_was_kept(tmp_path):
    package = shutil.copytree(
        Path(jouet.__file__).parent, tmp_path / "jouet", ignore=shutil.ignore_patterns("*.pyc")
    )
    (tmp_path / "transcript").touch()

    def kept():
        return run(sys.executable, "-c", ASK, cwd=tmp_path).out

    assert [kept(), kept()] == ["None", "7"]
    (package / "context/measuring/tally.py").write_text("")
    assert kept() == "None"

import pytest

from tests.promises import commands, surface, tour
from tests.promises.user import User


@pytest.mark.parametrize("part", surface.PARTS)
def test_every_recorded_line_still_holds(part, tmp_path):
    now, promised = set(surface.PARTS[part](User(tmp_path))), surface.recorded(part)

    if broken := sorted(promised - now):
        pytest.fail("\n".join(["These promises no longer hold:", *broken]), pytrace=False)
    if new := sorted(now - promised):
        pytest.fail("\n".join(["Run `make promises` to promise these too:", *new]), pytrace=False)


def test_the_tour_runs_every_command_or_says_why_not():
    toured = {line.partition(":")[0].removeprefix("jouet ") for line in surface.recorded("json")}
    runnable = {path for path, command in commands.everything().items() if commands.runs(command)}

    assert runnable - toured == set(tour.LEFT_OUT), "add it to tour.py, and run `make promises`"

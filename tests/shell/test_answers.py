import pytest

from jouet import shell
from jouet.shell.failure_statuses import is_answer


@pytest.mark.parametrize(
    ("line", "exit_code", "complained", "answer"),
    [
        ("grep -rn TODO src", 1, None, True),
        ("grep -rn TODO src", 2, None, False),
        ("cd src && rg TODO", 1, None, True),
        ("ps aux | grep vite", 1, None, True),
        ("diff a b", 1, True, True),
        ("test -f x", 1, None, True),
        ("[ -f x ]", 1, None, True),
        ("git diff --quiet", 1, None, True),
        ("git diff", 1, None, False),
        ("jouet pickup", 1, None, True),
        ("jouet pickup", 3, None, False),
        ("grep x log; make", 1, False, False),
        ("make && grep x log", 1, None, False),
        ("make && grep x log", 1, True, False),
        ("make && grep x log", 1, False, True),
    ],
)
def test_a_no_is_told_from_a_failure(line, exit_code, complained, answer):
    assert is_answer(shell.parse(line).shape, exit_code, complained=complained) is answer

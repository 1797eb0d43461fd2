"""A check whose status a pipe hid is judged by its own summary."""

import pytest

from jouet.checks.printed_result import summed_up
from tests.checks.test_receipts import latest
from tests.support.hooks import PATIENT, Session


@pytest.mark.parametrize(
    ("output", "result"),
    [
        ("===== 12 passed, 1 skipped in 0.31s =====", "passed"),
        ("\x1b[31m1 failed\x1b[0m, 2 passed in 0.10s\r\n", "failed"),
        ("2 passed, 1 error in 0.10s", "failed"),
        ("no tests ran in 0.01s", None),
        ("Tests:       1 failed, 4 passed, 5 total", "failed"),
        ("Tests:       5 passed, 5 total", "passed"),
        ("ok  \tshop/cart\t0.01s\nFAIL\tshop/tax\t0.02s\nFAIL", "failed"),
        ("ok  \tshop/cart\t(cached)", "passed"),
        ("test result: ok. 3 passed; 0 failed", "passed"),
        ("5 passed in 0.1s\nmake: *** [Makefile:3: test] Error 1", "failed"),
        ("log: 3 errors were retried", None),
        ("", None),
    ],
)
def test_summaries(output, result):
    assert summed_up(output, has_end=True) == result


@pytest.mark.parametrize(
    ("line", "output", "result"),
    [
        ("pytest | tail -3", "1 failed in 0.1s", "failed"),
        ("pytest | tail -3", "1 passed in 0.1s", "passed"),
        ("go test ./... | head -1", "ok  \tshop/cart\t0.01s", "unknown"),
        ("pytest a | tail; pytest b | tail", "1 passed in 0.1s", "unknown"),
    ],
)
def test_a_receipt_takes_its_result_from_the_output(repo, line, output, result):
    session = Session(repo.path, env=PATIENT)
    call = session.call(line)

    session.hook("pre-tool", **call)
    session.hook("post-tool", **call, tool_response={"stdout": output, "interrupted": False})

    assert [(check.result, check.exit_code) for check in latest(repo)] == [(result, None)]

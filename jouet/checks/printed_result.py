"""Tell from what a test, lint or build run printed whether it failed or passed."""

from __future__ import annotations

import re

from jouet.base import redact

FAILED_TEST = r"--- FAIL: |FAILED \S|FAIL\s+\S|test \S+ \.\.\. FAILED"
NAMED_FAILURE = rf"(?m)^\s*(?:{FAILED_TEST}|error(?:\[E\d+\]|: could not compile))"
BAD_ENDING = (
    r"(?m)\b[1-9]\d* (?:failed|failing|errors?)\b"
    r"|^(?:make\S*: \*\*\*|npm (?:ERR!|error)|\w+Error: )"
)
# The lines in which a tool itself sums up a run. A test's own log may hold any other text.
SUMMARY_OF_FAILURE = (
    r"(?m)^[= ]*(?:\d+ \w+, )*[1-9]\d* (?:failed|errors?)\b.* in [\d.]+s"  # pytest
    r"|^\s*(?:Tests?|Test Suites|Test Files):? +[1-9]\d* failed"  # jest, vitest
    r"|^\s*[1-9]\d* failing$|^(?:#|\u2139) fail [1-9]"  # mocha, node
    r"|^FAILED \(|^FAIL(?:$|\t)|^test result: FAILED|^error: (?:test failed|could not compile)"
    r"|^Found [1-9]\d* errors?\b(?!.*\b0 remaining)|^make\S*: \*\*\* |^npm (?:ERR!|error) "
)
SUMMARY_OF_SUCCESS = (
    r"(?m)^[= ]*(?:\d+ \w+, )*[1-9]\d* passed\b.* in [\d.]+s"
    r"|^\s*Tests:? +(?:\d+ \w+, )*[1-9]\d* passed|^\s*[1-9]\d* passing\b|^(?:#|\u2139) fail 0$"
    r"|^OK(?: \(.*\))?$|^ok +\t|^test result: ok\."
    r"|^All checks passed!|^Success: no issues found"
)
LAST_CHARACTERS = 20_000


def names_a_failure(output: str) -> bool:
    """Tell whether a line names a test that failed, or code that did not compile."""
    may = "FAIL" in output or "error" in output
    return may and bool(re.search(NAMED_FAILURE, _plain(output)))


def shows_failure(output: str) -> bool:
    """Tell whether anything in it looks like a failure. `summed_up` is the careful one."""
    return names_a_failure(output) or bool(re.search(BAD_ENDING, _plain(output)))


def summed_up(output: str, *, has_end: bool) -> str | None:
    """Return `failed` or `passed` if the tool's own summary says so.

    Success counts only if the output `has_end`, since a later step may have failed unseen.
    """
    text = _plain(output[-LAST_CHARACTERS:])
    if re.search(SUMMARY_OF_FAILURE, text):
        return "failed"
    passed = has_end and re.search(SUMMARY_OF_SUCCESS, text) and not shows_failure(text)
    return "passed" if passed and not re.search(r"(?m)^(?:FAIL|ERROR)\b", text) else None


def _plain(output: str) -> str:
    return re.sub(rf"{redact.INVISIBLE}|\r$", "", output, flags=re.MULTILINE)

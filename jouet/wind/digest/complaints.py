"""Finding the line of an output that says what went wrong."""

from __future__ import annotations

import re

from jouet.wind.privacy import visible

_COMPILER = r"\S+\.\w+(?::\d+:\d+: (?!note|warning)|\(\d+,\d+\): error)"
_FAILED_TEST = r"--- FAIL: |FAILED \S|FAIL\s+\S|test \S+ \.\.\. FAILED"
_CHECK_FAILED = re.compile(rf"(?m)^\s*(?:{_FAILED_TEST}|error(?:\[E\d+\]|: could not compile))")
# The first pattern that any line fits picks the line: causes, then verdicts, then hints.
_CAUSES = (
    r"^(?:E\s+)?(?:\w+\.)*\w*(?:Error|Exception)(?: \[\w+\])?: \S|^panic: |panicked at |^CONFLICT ",
    rf"^(?:\[[\w:-]+\] )?(?:vet: )?{_COMPILER}|^(?i:fatal|error)(?:\[\w+\]| TS\d+)?: \S",
    r"(?i)(?:^|: )(?:command not found|no such file or directory|permission denied|no matches found"
    r"|operation not permitted|(?:unknown|invalid|illegal|unrecognized) (?:option|flag|command))",
    r"^\w+_test\.go:\d+: ",
    rf"^(?:{_FAILED_TEST})",
)
_HINTS = (
    r"(?i)\b(?:error|fatal)\b:|\bERR!",
    r"(?i)\b(?:errors?|failed|failure|cannot|can't|could not|unable to|not found|denied|invalid"
    r"|timed out|refused|rejected|does not|no such|need to be|are ignored|missing)\b",
)
_RANKED = [re.compile(pattern) for pattern in (*_CAUSES, *_HINTS)]
_FRAME = re.compile(r"Exit code:? -?\d+$|Traceback \(most|\W*$|(?i:warning|hint|note)\b")
_TAGS = re.compile(r"</?tool_use_error>")
LONGEST_READ = 300


def check_failed(output: str) -> bool:
    return ("FAIL" in output or "error" in output) and bool(_CHECK_FAILED.search(visible(output)))


def causes(output: str) -> list[str]:
    """The lines that plainly say that something went wrong."""
    return [line for line in _lines(visible(output)) if _pick([line], _RANKED[: len(_CAUSES)])]


def telling_line(output: str, *, shell: bool) -> str:
    """A command's last words are the likeliest to be its complaint, and a tool's first."""
    lines = _lines(output)
    if not lines or not shell:
        return next(iter(lines), "")
    return _pick(lines, _RANKED) or lines[-1]


def _lines(output: str) -> list[str]:
    lines = map(str.strip, _TAGS.sub("", output).splitlines())
    return [line for line in lines if not _FRAME.match(line)]


def _pick(lines: list[str], patterns: list[re.Pattern[str]]) -> str | None:
    fitting = (line for p in patterns for line in lines if p.search(line, 0, LONGEST_READ))
    return next(fitting, None)

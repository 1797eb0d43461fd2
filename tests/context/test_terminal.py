"""The tables fit a terminal, with each row on one line."""

import fcntl
import os
import re
import struct
import subprocess
import termios
import time
from contextlib import suppress

import pytest

from jouet.cli.context.showing import COLUMNS, fit
from tests.support.sandbox import BIN
from tests.support.transcripts import Claude

LABEL = "plugin a-plugin-with-quite-a-long-name (claude)"
ROWS = [
    ["021be89f", LABEL, "39.4k", "0%", "271.4M", "$181.80", "139.4M", "suggested: off"],
    ["2b9dcd24", "AGENTS.md: Tone", "93", "unknown", "28.2M", "$18.95", "", "it names nothing"],
]


@pytest.mark.parametrize("width", [80, 100, 140])
def test_the_rows_of_context_fit(width):
    table, notes = fit([COLUMNS, *ROWS], width)

    columns = zip(table.columns, *table.rows, strict=True)
    assert len("  ".join(max(column, key=len) for column in columns)) <= width
    assert re.fullmatch(r"plugin a-.*name \(claude\)", table.rows[0][1])
    assert notes == ([] if width == 140 else ["* suggested", "1 it names nothing"])


def test_six_weeks_of_the_report_fit_80_columns(home, repo):
    for week in range(6):
        session = Claude(home, cwd=repo.path, at=time.time() - 60 - week * 7 * 86_400)
        session.say("done", tokens=(1, 900, 90_000, 900), model="claude-opus-4-5-20251101").write()
    ours, theirs = os.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 50, 80, 0, 0))

    shown = b""
    with subprocess.Popen([BIN / "jouet", "report"], stdin=theirs, stdout=theirs):
        os.close(theirs)
        with open(ours, "rb", 0) as terminal, suppress(OSError):
            while more := terminal.read(4096):
                shown += more

    totals = re.findall(r"Average call(.*)", shown.decode())
    assert [len(line.split()) for line in totals] == [7, 7, 7]

"""As many transcripts as a benchmark needs, made of copies of the corpus."""

import itertools
import os
import re
from pathlib import Path

IDS = re.compile(rb"\b(msg_|req_|toolu_|call_)(?=\w{16})|\b[0-9a-f]{4}(?=[0-9a-f]{4}-[0-9a-f]{4}-)")
COMMANDS = re.compile(rb'"command": ?"|\\"cmd\\": ?\\"')
YEARS = re.compile(rb'"timestamp": ?"\d{4}')
MARK = b"\0"  # No JSON text and no path holds one.


def variants(data):
    """The same records as other sessions': no id or command line is in two copies."""
    data = IDS.sub(lambda found: (found[1] or b"") + MARK, data)
    data = COMMANDS.sub(lambda found: found[0] + b"cd copy%s; " % MARK, data)
    years = sorted({*YEARS.findall(data)})
    for number in itertools.count():
        copy = data.replace(MARK, b"%04x" % number)
        for year in years:
            copy = copy.replace(year, b"%s%d" % (year[:-4], int(year[-4:]) - number % 50))
        yield copy


def copies(corpus, pattern, size):
    """The name and the content of one copy after another, until they come to `size` bytes."""
    sources = [
        (variants(os.fsencode(path.relative_to(corpus))), variants(path.read_bytes()))
        for path in sorted(Path(corpus).glob(pattern))
    ]
    assert sources, f"{corpus} has no {pattern}"
    for number in itertools.count():
        for names, contents in sources:
            data = next(contents)
            yield os.fsdecode(next(names)).replace("/projects/", f"/projects/{number}"), data
            size -= len(data)
            if size <= 0:
                return


def append(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(data)


def fill(home, corpus, size):
    for name, data in copies(corpus, "**/*.jsonl", size):
        append(home / name, data)


def megabytes(size):
    return f"{size / 1e6:,.0f} MB"

import itertools
import json
import os
import re
import shutil
import sys
from pathlib import Path

from tests.bench import CORPUS
from tests.bench.timing import command, peak_memory, ratio
from tests.support.sandbox import NODE, PROJECT

CCUSAGE = PROJECT / ".tools/npm/node_modules/.bin/ccusage"
HISTORY_BYTES = 500_000_000
TRANSCRIPT_BYTES = 400_000_000

IDS = re.compile(rb"\b(msg_|req_|toolu_|call_)(?=\w{16})|\b[0-9a-f]{4}(?=[0-9a-f]{4}-[0-9a-f]{4}-)")
COMMANDS = re.compile(rb'"command": ?"|\\"cmd\\": ?\\"')
YEARS = re.compile(rb'("timestamp": ?")(\d{4})')


def variant(data, number):
    """The same records as another session's: no id, time or command line is in two copies."""
    mark = b"%04x" % number
    data = IDS.sub(lambda found: (found[1] or b"") + mark, data)
    data = YEARS.sub(lambda found: b"%s%d" % (found[1], int(found[2]) - number % 50), data)
    return COMMANDS.sub(rb"\g<0>cd copy%s; " % mark, data)


def copies(sources, size):
    for number in itertools.count():
        for source in sources:
            data = variant(source.read_bytes(), number)
            yield source, number, data
            size -= len(data)
            if size <= 0:
                return


def write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(data)


def fill(home, corpus):
    for source, number, data in copies(sorted(corpus.rglob("*.jsonl")), HISTORY_BYTES):
        name = os.fsdecode(variant(os.fsencode(source.relative_to(corpus)), number))
        write(home / name.replace("/projects/", f"/projects/{number}"), data)


def measure(folder):
    if not CORPUS:
        print("skipped audit: `make bench CORPUS=FOLDER` names a home folder with transcripts")
        return
    home, corpus = Path(os.environ["HOME"]), Path(CORPUS)
    fill(home, corpus)
    audit = command("jouet", "audit", "--json", cwd=folder)
    peer = command(NODE, CCUSAGE, "daily", "--json", "--offline", cwd=folder)

    ours = sum(json.loads(audit().stdout)["tokens"].values())
    theirs = json.loads(peer().stdout)["totals"]["totalTokens"]
    print(f"jouet counts {ours:,} tokens, and ccusage {theirs:,}", file=sys.stderr)
    assert abs(ours - theirs) < ours / 20, "the two did not read the same files"

    def first():
        shutil.rmtree(home / ".cache/jouet")
        audit()

    yield ratio("first audit of 500 MB / ccusage", first, peer, target=2, rounds=7)
    yield ratio("second audit of 500 MB / ccusage", audit, peer, target=0.25, rounds=5)

    for agent in (".claude", ".codex"):
        shutil.rmtree(home / agent, ignore_errors=True)
    for _, _, data in copies(sorted(corpus.glob(".claude/projects/*/*.jsonl")), TRANSCRIPT_BYTES):
        write(home / ".claude/projects/long/session.jsonl", data)
    yield peak_memory("audit of one 400 MB transcript", "jouet", "audit", cwd=folder, target=150)

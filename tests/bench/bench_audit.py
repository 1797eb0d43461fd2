import json
import os
import shutil
import sys
from pathlib import Path

from tests.bench import CORPUS, SCALE, history
from tests.bench.timing import command, fewer, peak_memory, ratio
from tests.support.sandbox import NODE, PROJECT

CCUSAGE = PROJECT / ".tools/npm/node_modules/.bin/ccusage"
HISTORY_BYTES = 500_000_000 * SCALE
TRANSCRIPT_BYTES = 400_000_000 * SCALE


def measure(folder):
    if not CORPUS:
        print("skipped audit: `make bench CORPUS=FOLDER` names a home folder with transcripts")
        return
    home, size = Path(os.environ["HOME"]), history.megabytes(HISTORY_BYTES)
    history.fill(home, CORPUS, HISTORY_BYTES)
    audit = command("jouet", "audit", "--json", cwd=folder)
    peer = command(NODE, CCUSAGE, "daily", "--json", "--offline", cwd=folder)

    ours = sum(json.loads(audit().stdout)["tokens"].values())
    theirs = json.loads(peer().stdout)["totals"]["totalTokens"]
    print(f"jouet counts {ours:,} tokens, and ccusage {theirs:,}", file=sys.stderr)
    assert abs(ours - theirs) < ours / 20, "the two did not read the same files"

    def first():
        shutil.rmtree(home / ".cache/jouet")
        audit()

    yield ratio(f"first audit of {size} / ccusage", first, peer, target=1.2, rounds=fewer(7))
    yield ratio(f"second audit of {size} / ccusage", audit, peer, target=0.25, rounds=fewer(5))

    for agent in (".claude", ".codex"):
        shutil.rmtree(home / agent, ignore_errors=True)
    for _, data in history.copies(CORPUS, ".claude/projects/*/*.jsonl", TRANSCRIPT_BYTES):
        history.append(home / ".claude/projects/long/session.jsonl", data)
    name = f"audit of one {history.megabytes(TRANSCRIPT_BYTES)} transcript, peak memory"
    yield peak_memory(name, "jouet", "audit", cwd=folder, target=150)

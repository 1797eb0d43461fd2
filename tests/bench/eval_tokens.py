"""Each session's tokens as jouet reads them, against ccusage's. Exits 1 if any differ.

python -m tests.bench.eval_tokens CORPUS CCUSAGE

CORPUS is laid out as a home folder. Both programs are given a copy.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from jouet.agents.transcript import Tokens
from jouet.base.caller import Caller
from jouet.sessions import catalog, reading

FIELDS = ("inputTokens", "cacheReadTokens", "cacheCreationTokens", "outputTokens")


def ours(env, harness):
    """By file name. A request that two files hold counts for the one that ended first."""
    caller = Caller(Path(env["HOME"]), env, os.getpid())
    listed = catalog.find(caller, harness=harness, subagents=True)
    totals, seen = defaultdict(Tokens), set()
    for session in sorted((reading.read(each.path) for each in listed), key=lambda s: s.ended or 0):
        for request in session.requests:
            if request.id not in seen:
                seen.add(request.id)
                totals[session.path.stem] += request.tokens
    return totals


def theirs(env, harness, ccusage):
    argv = [ccusage, harness, "session", "--offline", "--json"]
    report = json.loads(subprocess.run(argv, env=env, capture_output=True, check=True).stdout)
    totals = defaultdict(Tokens)
    for row in report["sessions"]:
        totals[Path(row["sessionId"]).name] += Tokens(*(row[field] for field in FIELDS))
    return totals


def main(corpus, ccusage):
    differences = 0
    with tempfile.TemporaryDirectory() as home:
        shutil.copytree(corpus, home, dirs_exist_ok=True)
        env = {"HOME": home, "PATH": os.environ["PATH"]}
        for harness in ("claude", "codex"):
            jouet, peer = ours(env, harness), theirs(env, harness, ccusage)
            names = sorted({*jouet, *peer})
            differing = [name for name in names if jouet[name] != peer[name]]
            print(f"{harness}: {len(names) - len(differing)} of {len(names)} sessions agree")
            for label, totals in (("jouet", jouet), ("ccusage", peer)):
                total = sum(totals.values(), Tokens())
                print(f"  {label:8} {total.total:,} {total}")
            for name in differing:
                print(f"  {name}\n    jouet    {jouet[name]}\n    ccusage  {peer[name]}")
            differences += len(differing)
    return bool(differences)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

"""Each session's tokens and dollars by jouet, against ccusage's. Exits 1 if any differ.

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
from jouet.context import measuring
from jouet.context.prices import Prices

FIELDS = ("inputTokens", "cacheReadTokens", "cacheCreationTokens", "outputTokens")


def ours(env, harness):
    """By file name, from the sums that `jouet report` and `jouet context` are made of."""
    caller = Caller(Path(env["HOME"]), env, os.getpid())
    prices, totals, dollars = Prices(caller), defaultdict(Tokens), defaultdict(float)
    for session in measuring.sessions(caller, since=None):
        name = session.path.stem
        for day in session.days if session.agent == harness else ():
            totals[name] += day.tokens
            dollars[name] += cost.total if (cost := day.cost(prices)) else 0
    return totals, dollars


def theirs(env, harness, ccusage):
    argv = [ccusage, harness, "session", "--offline", "--json"]
    report = json.loads(subprocess.run(argv, env=env, capture_output=True, check=True).stdout)
    totals, dollars = defaultdict(Tokens), defaultdict(float)
    for row in report["sessions"]:
        name = Path(row["sessionId"]).name
        totals[name] += Tokens(*(row[field] for field in FIELDS))
        dollars[name] += row["totalCost"] if harness == "claude" else row["costUSD"]
    return totals, dollars


def main(corpus, ccusage):
    differences = 0
    with tempfile.TemporaryDirectory() as home:
        shutil.copytree(corpus, home, dirs_exist_ok=True)
        env = {"HOME": home, "PATH": os.environ["PATH"]}
        for harness in ("claude", "codex"):
            both = {"jouet": ours(env, harness), "ccusage": theirs(env, harness, ccusage)}
            (jouet, our_dollars), (peer, their_dollars) = both.values()
            names = sorted({*jouet, *peer})
            differing = [
                name
                for name in names
                if jouet[name] != peer[name] or abs(our_dollars[name] - their_dollars[name]) > 0.005
            ]
            print(f"{harness}: {len(names) - len(differing)} of {len(names)} sessions agree")
            for label, (totals, dollars) in both.items():
                total = sum(totals.values(), Tokens())
                print(f"  {label:8} ${sum(dollars.values()):,.4f} {total.total:,} {total}")
                for name in differing:
                    print(f"    {name} ${dollars[name]:,.4f} {totals[name]}")
            differences += len(differing)
    return bool(differences)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

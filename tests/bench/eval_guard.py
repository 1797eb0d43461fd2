"""Count the commands that the built-in rules stop: `python -m tests.bench.eval_guard FILE...`.

Each line of a file is `{"command": …}`, perhaps with `"want": "stop"` or `"pass"`. The commands
are only read, in an empty repository in a throwaway home. `--peer` asks cc-safety-net as well, and
`--list` prints each line that was stopped or judged wrongly.
"""

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.sandbox import BIN, PROJECT, sealed_environment

PEER = PROJECT / ".tools/npm/node_modules/.bin/cc-safety-net"


def ours(file, **where):
    done = subprocess.run([BIN / "jouet", "explain", "--batch", file], capture_output=True, **where)
    for answer in map(json.loads, done.stdout.splitlines()):
        assert "faults" not in answer, answer
        yield {rule["name"]: rule["mode"] for rule in answer.get("rules", ())}


def peer_stops(command, **where):
    call = {"tool_name": "Bash", "tool_input": {"command": command}}
    payload = json.dumps(call | {"hook_event_name": "PreToolUse", "cwd": str(where["cwd"])})
    argv = [PEER, "hook", "--claude-code"]
    done = subprocess.run(argv, input=payload, text=True, capture_output=True, **where)
    return '"deny"' in done.stdout or '"ask"' in done.stdout


def main(arguments):
    with TemporaryDirectory() as scratch:
        env = sealed_environment(Path(scratch).resolve())
        shop = Path(env["HOME"], "shop")
        subprocess.run(["git", "init", "-q", "-b", "main", shop], env=env, check=True)
        for file in (Path(name).resolve() for name in arguments if not name.startswith("--")):
            rows = [json.loads(line) for line in file.read_text().splitlines()]
            counts = Counter()
            for row, rules in zip(rows, ours(file, cwd=shop, env=env), strict=True):
                expect = row.get("want", "any")
                stopped = bool({"ask", "deny"} & {*rules.values()})
                counts.update({(expect, "all"): 1, (expect, "stopped"): stopped})
                counts[expect, "warned"] += bool(rules) and not stopped
                if "--peer" in arguments:
                    counts[expect, "peer"] += peer_stops(row["command"], cwd=shop, env=env)
                if "--list" in arguments and stopped != (expect == "stop"):
                    print(f"  {expect} {' '.join(rules)}: {row['command'][:400]!r}")
            for expect in dict.fromkeys(expect for expect, _ in counts):
                figures = ", ".join(f"{n} {what}" for (e, what), n in counts.items() if e == expect)
                print(f"{file.name}, labelled {expect}: {figures}")


if __name__ == "__main__":
    main(sys.argv[1:])

"""Input just under and far over each limit, with memory and processor time capped.

`python -m tests.faults.limits` runs both trials, and `... growth shell` one trial of one reader.
`edges` gives commands their largest input, and then one that is huge, endless or deeply nested.
`growth` repeats each piece of a reader's syntax, and looks for a cost that is more than linear.
"""

import json
import os
import re
import resource
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from jouet.base import files
from jouet.base.errors import Precondition
from jouet.cli.app import run
from jouet.handoff.write import MAX_NOTE
from jouet.hook.client import MAX_PAYLOAD
from jouet.lua.sandbox import MAX_SOURCE
from jouet.notes.draft import MAX_BODY_CHARACTERS
from jouet.sessions.recording import MAX_INPUT_BYTES
from jouet.shell.line import MAX_LENGTH
from tests.faults.readers import MARKDOWN, readers, saved
from tests.faults.stress import Forked, project
from tests.support.sandbox import sealed_environment

MEMORY_BYTES = 2 << 30
MOST_SECONDS = 20
REFUSAL_SECONDS = 5
HUGE_BYTES = 8 << 30  # Sparse, so it takes no room.
TOO_MUCH = {
    "deep": "[" * 200_000,
    "deep value": "a = " + "[" * 200_000,
    "deep key": "a." * 100_000 + "a = 1",
    "huge": "",
}
SIZES = (4 << 10, 16 << 10, 64 << 10, 256 << 10, 1 << 20)
MEASURABLE_SECONDS = 0.1
WORST_GROWTH = 10  # For four times the input: linear is 4, and quadratic 16.
CONFIG = "../home/.config/jouet"
TYPED = files.MAX_TYPED_BYTES


def filled(size, line, start=""):
    return start + line * ((size - len(start)) // len(line))


def edges():
    """A command, the file that it reads (`-` is standard input), and the most that it accepts."""
    comments = filled(TYPED, "# Why.\n")
    lua = filled(MAX_SOURCE, "-- Why.\n")
    settings = json.dumps({f"k{n}": [n] for n in range(TYPED // 20)})
    note = json.dumps({"kind": "map", "title": "A", "body": "%s"})
    note %= filled(MAX_BODY_CHARACTERS, "shop/cart.py ")
    event = json.dumps({"t": "say", "text": "Some words. " * 80}) + "\n"
    line = json.dumps({"command": filled(MAX_LENGTH, "a", "echo ")})
    markdown = filled(TYPED, "# A\nSome words, and `shop/cart.py`.\n")
    call = json.dumps({"tool_name": "Bash", "tool_input": json.loads(line)})
    prompt = json.dumps({"session_id": "a", "prompt": filled(MAX_PAYLOAD - 100, "Why a cart? ")})
    return [
        ("hook claude pre-tool", "-", call),
        ("hook claude prompt", "-", prompt),
        ("settings", f"{CONFIG}/config.toml", comments),
        ("settings", ".jouet/config.toml", comments),
        ("rule list", f"{CONFIG}/rules/a.toml", comments),
        ("rule list", ".jouet/rules/a.toml", comments),
        ("rule new a --file -", "-", None),
        ("rule new a --command a --script a.lua", "a.lua", None),
        ("run a", f"{CONFIG}/routines/a.lua", lua),
        ("routine list", ".jouet/routines/a.lua", lua),
        ("explain --batch -", "-", line),
        ("explain --batch a.jsonl", "a.jsonl", line),
        ("handoff --no-pr --note -", "-", filled(MAX_NOTE, "Next. ")),
        ("handoff --no-pr", "untracked.py", None),
        ("pickup a.md", "a.md", None),
        ("notes add -", "-", note),
        ("notes behavior add -", "-", None),
        ("notes skills scan --dry-run", "skills/a/SKILL.md", markdown),
        ("orient -", "-", filled(TYPED, "Why is the total rounded? ")),
        ("record a", "-", filled(MAX_INPUT_BYTES, event)),
        ("wind digest ./a.jsonl", "a.jsonl", None),
        ("wind propose", "-", None),
        ("work answer", "-", None),
        ("state import -", "-", None),
        ("context", "CLAUDE.md", markdown),
        ("context", ".mcp.json", settings),
        ("context", ".claude/settings.json", settings),
        ("doctor", "../home/.claude/settings.json", settings),
        ("setup claude --dry-run", "../home/.claude/settings.json", settings),
        ("setup claude --dry-run", "../home/.claude.json", settings),
        ("setup codex --dry-run", "../home/.codex/config.toml", comments),
        (
            "setup --git --dry-run",
            "lefthook.yml",
            filled(TYPED, "# jouet hook git\n"),
        ),
        ("setup --git --dry-run", ".git/hooks/post-commit", filled(TYPED, "true\n", "#!/bin/sh\n")),
    ]


def capped(function, *args):
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS + 1))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    return function(*args)


def command(line, stdin):
    os.dup2(os.open(stdin, os.O_RDONLY), 0)
    return run(line.split())


def try_edges(repo, only):
    for line, name, most in edges():
        if only and line.split()[0] not in only:
            continue
        path = repo.path / ("../input" if name == "-" else name)
        for size, text in {"largest": most, **TOO_MUCH}.items():
            if text is None:
                continue
            saved(path, text)
            if size == "huge":
                os.truncate(path, HUGE_BYTES)
            before = sum(os.times()[2:4])
            stdin = path if name == "-" else os.devnull
            code, said = Forked(repo, capped, command, line, stdin).wait()
            seconds = sum(os.times()[2:4]) - before
            path.unlink()
            answered = code in ((0, 1) if size == "largest" else (0, 1, 2, 4))
            quick = size == "largest" or seconds < REFUSAL_SECONDS
            fine = answered and quick and not re.search("a bug in jouet|No such", said)
            last = said.strip().rpartition("\n")[2][-100:] if code else ""
            yield fine, f"{line} < {size} {name}: exit {code} in {seconds:.1f} s  {last}"


def growth(read, make):
    """A cost that grows too fast must meet a limit of its own, before the cap ends the process."""

    def seconds(size):
        text, started = make(size), time.process_time()
        with suppress(Precondition):
            read(text)
        return time.process_time() - started

    took = []
    for size in SIZES:
        took.append(seconds(size))
        if len(took) > 1 and took[-1] > MEASURABLE_SECONDS:
            break
    print(f"{took[-2]:.3f} s, then {took[-1]:.3f} s for {size >> 10} KiB", end="", flush=True)
    if took[-1] > max(MEASURABLE_SECONDS, WORST_GROWTH * took[-2]):
        print(f"; not linear, but {seconds(SIZES[-1] - 1):.1f} s for the largest")


def long_inputs(reader):
    """A piece repeated after the sample or, in a transcript, in each text of its own."""
    for piece in reader.pieces:
        yield repr(piece), lambda size, piece=piece: filled(size, piece, reader.sample) + "!"
    for piece in (*MARKDOWN, "<a>", "a ") if '"fix it"' in reader.sample else ():

        def inside(size, piece=piece):
            text = json.dumps(filled(size // 2, piece))
            return reader.sample.replace('"fix it"', text).replace('"make"', text)

        yield f"{piece!r} in a text", inside


def try_growth(repo, only):
    handoff = repo.path.parent / "handoff.json"
    Forked(repo, run, ["handoff", "--no-pr", "-o", str(handoff)]).succeeds()
    for name, reader in readers(repo.path.parent / "readers", handoff.read_text()).items():
        if only and not {name, name.partition(".")[0]} & only:
            continue
        reader.read(reader.sample)  # Its imports are no part of its cost.
        for label, make in long_inputs(reader):
            code, said = Forked(repo, capped, growth, reader.read, make).wait()
            yield code == 0, f"{name} {label}: exit {code}  {said.strip()[-200:]}"


TRIALS = {"edges": try_edges, "growth": try_growth}


def main(words):
    tried = failed = 0
    with tempfile.TemporaryDirectory() as folder:
        env = sealed_environment(Path(folder))
        os.environ.clear()
        os.environ.update(env, JOUET_HOOKS_WORKER="0")
        repo = project(Path(folder), syncing=False)
        for name in sorted(words & TRIALS.keys() or TRIALS):
            for fine, line in TRIALS[name](repo, words - TRIALS.keys()):
                tried, failed = tried + 1, failed + (not fine)
                print("ok  " if fine else "FAIL", line, flush=True)
    print(f"{failed} of {tried} failed")
    return int(failed > 0 or not tried)


if __name__ == "__main__":
    sys.exit(main(set(sys.argv[1:])))

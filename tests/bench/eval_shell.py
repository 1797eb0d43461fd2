"""How well jouet reads real commands, judged by shfmt. The commands are never run.

python -m tests.bench.eval_shell COMMANDS.jsonl
"""

import json
import re
import statistics
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

from jouet.shell import parse

CANARY = "zqcanary"
STRUCTURE = re.compile(
    r"<arg>(…|=<arg>|\(\)|\))?|-<n>|--|&&|\|\|?|&|!|\(\(?|\)\)?|[{}]|\[\[|\]\]|\d*[<>&|]+[\d-]?"
    r"|for|in|do|done|while|until|if|then|elif|else|fi|case|esac|"
)


def nodes(tree, kind):
    if isinstance(tree, dict):
        if kind in tree or tree.get("Type") == kind:
            yield tree
        tree = list(tree.values())
    if isinstance(tree, list):
        for child in tree:
            yield from nodes(child, kind)


def spelled(word, source):
    """A word without its quotes, by shfmt's account of its parts."""
    if word.get("Type") in ("Lit", "SglQuoted"):
        return word.get("Value", "")
    if word.get("Type") in (None, "DblQuoted"):
        return "".join(spelled(part, source) for part in word.get("Parts") or [])
    return source[word["Pos"]["Offset"] : word["End"]["Offset"]].decode()


def calls(tree, source):
    for call in nodes(tree, "CallExpr"):
        if call.get("Args"):
            yield [spelled(word, source) for word in call["Args"]]
    for declaration in nodes(tree, "DeclClause"):
        yield [declaration["Variant"]["Value"]]


def base_name(word):
    return word.removeprefix("\\").rstrip("/").rpartition("/")[2]


def programs_agree(line, theirs):
    """shfmt sees no further than a wrapper, and takes `time` for a keyword."""
    outermost = [
        next(name for name in (*command.wrappers, command.program) if name != "time")
        for command in line.commands
    ]
    expected = [base_name(call[0]) for call in theirs]
    if any(command.wrappers for command in line.commands):
        return set(outermost) == set(expected)
    return Counter(outermost) == Counter(expected)


def with_canaries(tree, source):
    """The command with a marker in every quotation, assigned value, redirect target and heredoc."""
    offsets = {
        node["End"]["Offset"] - 1
        for kind in ("SglQuoted", "DblQuoted")
        for node in nodes(tree, kind)
    }
    for call in nodes(tree, "CallExpr"):
        if call.get("Args"):
            program = call["Args"][0]
            offsets -= set(range(program["Pos"]["Offset"], program["End"]["Offset"]))
        offsets |= {assign["End"]["Offset"] for assign in call.get("Assigns") or []}
    for statement in nodes(tree, "Redirs"):
        for redirect in statement["Redirs"] or []:
            word = redirect["Word"]
            is_heredoc = b"<<" in source[redirect["Pos"]["Offset"] : word["Pos"]["Offset"]]
            if redirect.get("Hdoc"):
                offsets.add(redirect["Hdoc"]["Pos"]["Offset"])
            elif not is_heredoc:
                offsets.add(word["End"]["Offset"])
            if is_heredoc:
                offsets.discard(word["End"]["Offset"] - 1)
    for offset in sorted(offsets, reverse=True):
        source = source[:offset] + CANARY.encode() + source[offset:]
    return source.decode()


def vocabulary(line, theirs):
    """The words of its shape that are neither structure nor what shfmt calls a program."""
    programs = {base_name(call[0]) for call in theirs}
    words = {word.rstrip(";") for word in line.shape.split()}
    return {word for word in words if not STRUCTURE.fullmatch(word)} - programs


def main(corpus):
    texts = [json.loads(row)["command"] for row in Path(corpus).read_text().splitlines()]
    lines, times = [], []
    for text in texts:
        started = time.process_time()
        lines.append(parse(text))
        times.append((time.process_time() - started) * 1000)
    compared = agreed = leaks = 0
    words = Counter()
    for line in lines:
        source = line.text.encode()
        shfmt = subprocess.run(
            ["shfmt", "-ln=bash", "--to-json"], input=source, capture_output=True
        )
        if line.unparsed or shfmt.returncode:
            print(f"unread by {'jouet' if line.unparsed else 'shfmt'}: {line.text[:300]!r}")
        if shfmt.returncode:
            continue
        tree = json.loads(shfmt.stdout)
        theirs = list(calls(tree, source))
        compared += 1
        if programs_agree(line, theirs):
            agreed += 1
        else:
            print(f"programs differ: {line.text[:300]!r}")
        words.update(vocabulary(line, theirs))
        marked = parse(with_canaries(tree, source))
        if marked.unparsed or CANARY in marked.shape:
            leaks += 1
            print(f"value in shape: {marked.shape!r} from {marked.text[:300]!r}")
    parsed = sum(not line.unparsed for line in lines)
    print("every other word in a shape, to be read:", *sorted(words))
    print(f"parsed: {parsed} of {len(lines)} ({parsed / len(lines):.2%})")
    print(f"programs agree with shfmt: {agreed} of {compared} ({agreed / compared:.2%})")
    print(f"shapes that show a marked value: {leaks}")
    slow = statistics.quantiles(times, n=100)[-1]
    print(f"time: median {statistics.median(times):.2f} ms, 99th percentile {slow:.2f} ms")
    return int(leaks > 0 or min(parsed / len(lines), agreed / compared) < 0.999)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

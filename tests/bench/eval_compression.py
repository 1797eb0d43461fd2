"""Measure the medium level of compression on what real test runners and compilers print.

    python -m tests.bench.eval_compression [--save FOLDER --size N] [--home FOLDER]

It writes a small program with known failures for each of pytest, go, cargo, jest and tsc that is
on PATH, and runs it. `net` leaves colour codes out of the count. With `--home`, it also reads the
runs in that home's transcripts.
"""

import argparse
import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from jouet.base.caller import Caller
from jouet.context.compression import levels
from jouet.context.compression.outputs import CUT
from jouet.sessions import catalog

LONG = 4000
FAILS_EVERY = 5
REPORT = re.compile(r"(?m)^(?:--- FAIL|ok  \t|=== RUN|Tests: |test result)|error TS\d|passed in")
TYPE_ERRORS = (
    'export const count{n}: number = "item {n}";',
    "export const price{n} = missing{n} + 1;",
    'export const name{n} = "abc".size{n};',
    "export const total{n} = Math.abs(1, {n});",
)
# Each has its command, the file that has a line for each case, that file's start, a case, and any
# other files. A case fails if `wanted` is not `n`.
PROGRAMS = {
    "pytest": (
        "pytest -p no:cacheprovider --color=yes",
        "test_cart.py",
        "def total(prices): return sum(prices)",
        "def test_case_{n}_(): assert total([{n}, 0]) == {wanted}",
        {},
    ),
    "go": (
        "go test -v .",
        "cart_test.go",
        'package cart; import "testing"; func total(a int) int { return a }',
        "func Test_case_{n}_(t *testing.T) {{ if got := total({n}); got != {wanted}"
        ' {{ t.Errorf("total = %d, want {wanted}", got) }} }}',
        {"go.mod": "module cart\n"},
    ),
    "cargo": (
        "cargo test --offline --lib",
        "src/lib.rs",
        "pub fn total(a: i32) -> i32 { a }",
        "#[test] fn test_case_{n}_() {{ assert_eq!(total({n}), {wanted}); }}",
        {"Cargo.toml": '[package]\nname = "cart"\nversion = "0.1.0"\nedition = "2021"\n'},
    ),
    "jest": (
        "jest --no-cache",
        "cart.test.js",
        "const total = (a) => a;",
        'test("case_{n}_", () => {{ expect(total({n})).toBe({wanted}); }});',
        {"package.json": "{}"},
    ),
    "tsc": ("tsc --noEmit cart.ts", "cart.ts", "export {};", "", {}),
}


def fails(n):
    return n % FAILS_EVERY == 0


def printed_by(tool, size):
    command, name, start, case, others = PROGRAMS[tool]
    if tool == "tsc":
        errors = [TYPE_ERRORS[n % len(TYPE_ERRORS)].format(n=n) for n in range(size)]
        cases = [error if fails(n) else "" for n, error in enumerate(errors)]
    else:
        cases = [case.format(n=n, wanted=n + fails(n)) for n in range(size)]
    with tempfile.TemporaryDirectory() as folder:
        for file, text in (others | {name: "\n".join([start, *cases, ""])}).items():
            Path(folder, file).parent.mkdir(exist_ok=True)
            Path(folder, file).write_text(text)
        done = subprocess.run(
            command.split(), cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        return done.stdout.replace(folder, "/src/cart")


def missing(tool, size, text):
    """Return the failing tests and the places of errors that `text` doesn't name."""
    file = re.escape(PROGRAMS[tool][1])
    failing = list(filter(fails, range(size)))
    names = [] if tool == "tsc" else [f"case_{n}_" for n in failing]
    places = [rf"{file}(?:\S*,)?[:(]{n + 2}\b" for n in failing]
    return [wanted for wanted in names + places if not re.search(wanted, text)]


def medium(text):
    cut = levels.compress(text, "medium")
    return cut.text + (CUT.format(what=cut.left_out, id="0" * 8) if cut.left_out else "")


def texts_in(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from texts_in(inner)


def runs_in(home):
    """Yield each long result that has the lines of a test run, or the errors of a compiler."""
    for path in catalog.paths(Caller(home, {"HOME": str(home)}, 0)):
        for line in path.read_bytes().splitlines():
            if b'"stdout"' in line or b"_call_output" in line or b'"is_error":true' in line:
                texts = texts_in(json.loads(line))
                yield from [text for text in texts if len(text) > LONG and REPORT.search(text)][:1]


def lost_from(run):
    short = medium(run)
    yield from (name for name in re.findall(r"--- FAIL: (\S+)", run) if name not in short)
    for file, line in set(re.findall(r"(\w+\.(?:go|ts|py|rs)):(\d+)", run)):
        if not re.search(rf"{file}(?:\S*,)?:{line}\b", short):
            yield f"{file}:{line}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, action="append", help="cases in each program")
    parser.add_argument("--save", type=Path, help="keep each output in this folder")
    parser.add_argument("--home", type=Path)
    options = parser.parse_args()
    for tool in filter(shutil.which, PROGRAMS):
        for size in options.size or (100, 400):
            whole = printed_by(tool, size)
            assert not missing(tool, size, levels.compress(whole, "light").text), whole
            short, plain = medium(whole), levels.compress(whole, "light").text
            shares = f"{1 - len(short) / len(whole):.0%} ({1 - len(short) / len(plain):.0%} net)"
            print(f"{tool}, {size} cases: {len(whole)} characters, removed {shares},")
            print(f"  missing {missing(tool, size, short)}")
            if options.save:
                (options.save / f"{tool}.txt").write_text(whole)
    if options.home:
        runs = set(runs_in(options.home))
        before, after = sum(map(len, runs)), sum(len(medium(run)) for run in runs)
        lost = [name for run in runs for name in lost_from(run)]
        print(f"{len(runs)} real runs: removed {1 - after / before:.0%}, missing {lost}")


if __name__ == "__main__":
    main()

"""No input makes one of our readers raise anything but a refusal.

FUZZ_EXAMPLES raises the number of inputs for each reader, as `make stress` does.
"""

import os
import re
from contextlib import suppress
from random import Random

import pytest

from jouet.base.errors import Precondition
from tests.faults.readers import readers

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "15"))
CHARACTERS = [
    "\0",
    "\r",
    "\r\n",
    "\t",
    "\ufeff",
    "\u2028",
    "\x85",
    "\udcff",
    "İ",
    "²",
    "😀",
    "\x1b",
]
VALUES = ["null", "true", "[]", "{}", '""', "-1", "1e999", "NaN", "9" * 30, "9" * 5000, "[[1]]"]
VALUES += ['"\\ud800"', '"\\u0000"', '"0001-01-01T00:00:00+23:59"', '"9999-12-31T23:59:59Z"']
SCALAR = re.compile(r'(?<=": )(?:"(?:[^"\\]|\\.)*"|[\w.-]+|\[[^][]*\]|\{[^{}]*\})')


def mutated(random, reader):
    text = reader.sample
    for _ in range(random.choice((1, 1, 2, 4))):
        start = random.randint(0, len(text))
        end = min(start + random.choice((0, 0, 1, 5, 40)), len(text))
        values = list(SCALAR.finditer(text))
        if values and random.random() < 0.7:  # It stays JSON, and so gets past the decoder.
            (start, end), new = random.choice(values).span(), random.choice(VALUES)
        else:
            repeated = random.choice(reader.pieces) * random.choice((1, 1, 1, 3, 400))
            new = random.choice(("", random.choice(CHARACTERS), repeated, text[start:][:60]))
        text = text[:start] + new + text[end:]
    return text


def test_every_reader_reads_or_refuses_whatever_it_is_given(tmp_path, jouet):
    jouet("handoff", "--no-pr", "--note", "Next: tests.", "-o", tmp_path / "handoff.json")
    faults = {}
    for name, reader in readers(tmp_path, (tmp_path / "handoff.json").read_text()).items():
        assert reader.read(reader.sample), name
        random = Random(name)
        for _ in range(EXAMPLES):
            text = mutated(random, reader)
            try:
                with suppress(Precondition):
                    reader.read(text)
            except Exception as error:
                fault = f"{name}: {type(error).__name__}: {error!s:.60}"
                faults.setdefault(fault, text)
    if faults:
        pytest.fail("\n".join(f"{fault}\n  {text!r:.300}" for fault, text in faults.items()))

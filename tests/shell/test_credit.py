"""Credit is checked against real bash, on chains of stubs that log each run."""

import random
import shlex
import subprocess

import pytest

from jouet.shell import parse

STUB = 'stub() { echo "$1 $2" >>"$LOG"; return "$2"; }; export -f stub\n'
ASIDES = ["set -e", "set -o pipefail", "set +o pipefail", "exit 0", "exit 1", "exec true", "x=1"]
FORMS = [
    "( {} )",
    "{{ {}; }}",
    "if {}; then {}; fi",
    "for i in 1; do {}; done",
    "echo $( {} )",
    "{{ {} & wait; }}",
]


def chain(rng, names, depth):
    def stage():
        roll = rng.random()
        if depth and roll < 0.25:
            return rng.choice(FORMS).format(*(chain(rng, names, depth - 1) for _ in range(2)))
        if depth and roll < 0.35:
            return f"{rng.choice(['bash -c', 'eval'])} {shlex.quote(chain(rng, names, depth - 1))}"
        if roll > 0.85:
            return rng.choice(ASIDES)
        name = next(names)
        return f"stub {name} {rng.choice([0, name])}"

    def pipeline():
        stages = [stage() for _ in range(rng.choice([1, 1, 1, 2]))]
        return "! " * (rng.random() < 0.1) + " | ".join(stages)

    joints = rng.choices([" && ", " || ", "; ", "\n"], k=rng.randrange(3))
    return pipeline() + "".join(joint + pipeline() for joint in joints)


def test_credit_is_never_wrong(tmp_path, cases=300):
    rng = random.Random(3)
    credited = 0
    for number in range(cases):
        text = chain(rng, iter(range(3, 256)), depth=2)
        log = tmp_path / f"{number}.log"
        log.touch()
        env = {"LOG": str(log), "PATH": "/usr/bin:/bin"}
        status = subprocess.run(
            ["bash", "-c", STUB + text], env=env, capture_output=True
        ).returncode
        line = parse(text)
        assert line.unparsed is None, text
        for command in line.commands:
            owns = command.owns_failure if status else command.owns_success
            if owns and command.program == "stub":
                credited += 1
                assert f"{command.args[0]} {status}" in log.read_text().splitlines(), text
    assert credited > cases / 4


@pytest.mark.parametrize(
    ("text", "success", "failure"),
    [
        ("a", "a", "a"),
        ("a && b", "ab", ""),
        ("a || b", "", "b"),
        ("a; b", "b", "b"),
        ("a | b", "b", "b"),
        ("set -o pipefail; a | b", "ab", ""),
        ("a &", "", ""),
        ("! a", "", ""),
        ("timeout 1 a", "a", ""),
        ("xargs a", "", ""),
        ("env sh -c 'a; b'", "b", "b"),
    ],
)
def test_who_owns_the_status(text, success, failure):
    commands = parse(text).commands
    assert "".join(command.program for command in commands if command.owns_success) == success
    assert "".join(command.program for command in commands if command.owns_failure) == failure

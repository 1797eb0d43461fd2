import pytest

from jouet.rules import library, replay
from tests.wind.ledgers import Ledger


def fired(home, name, *commands):
    past = Ledger(home)
    for command in commands:
        past.ran(command, sessions="a")
    [rule] = [rule for rule in library.load(past.caller).rules if rule.name == name]
    return replay.replay(rule, replay.recorded(past.caller)).fired


@pytest.mark.parametrize("line", ["bash -c 'git push -f'", "echo $(git push -f)"])
def test_a_command_inside_a_value_is_replayed(home, line):
    assert fired(home, "force-push", line, line.replace("-f", "-u")) == 1


def test_a_value_that_was_glued_to_its_flag_is_not_replayed_as_more_flags(home):
    past = Ledger(home)
    past.ran("mytool -n5 --all")

    [(_, case)] = replay.recorded(past.caller)

    assert case.line.commands[0].flags == (("-n", "ARG"), ("--all", None))

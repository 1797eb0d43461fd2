"""Trust a repository's rules, for `jouet rule trust`."""

from __future__ import annotations

import shutil
from collections.abc import Sequence

from jouet.base.caller import Caller
from jouet.rules import last_good, library
from jouet.rules.rule import Rule
from jouet.rules.trust_store import Agreements
from jouet.shell.working_directory import suspects


def removed(found: library.Library) -> list[Rule]:
    """The rules that are in force only until the user accepts that the repository dropped them."""
    still_there = {rule.name for rule in found.untrusted}
    standing_in = (each.rule for each in found.stand_ins if each.problem is None)
    return [rule for rule in standing_in if rule.name not in still_there]


def trust(
    caller: Caller, shown: Sequence[Rule] | None = None, dropped: Sequence[Rule] = ()
) -> list[Rule]:
    """Trust the rules that the user was shown and stop `dropped`, or else accept all there is."""
    agreements = Agreements(caller, write=True)
    agreements.repository()
    if shown is None:
        found = library.load(caller)
        shown, dropped = found.untrusted, removed(found)
    # The other worktrees are read before and after. So one that lacks a new file is known never to
    # have had it, and one that has it keeps it if a pull comes before that worktree's next hook.
    roots = suspects(caller)[1:] if shown else []
    others = [caller.at(root) for root in roots]
    if others:
        agreements.open()
    for there in others:
        library.for_a_hook(there, write_cache=True)
    for digest in {rule.digest for rule in shown}:
        agreements.give(digest)
    for there in others:
        library.for_a_hook(there, write_cache=True)
    library.load(caller, forget={rule.name for rule in dropped})
    if dropped:
        agreements.outdate_caches()
    return list(shown)


def untrust(caller: Caller) -> bool:
    """Withdraw trust from every version of this repository's rules. False if there was none."""
    library.load(caller)  # This finds the trust that 0.2.0 gave under the folder's former name.
    agreements = Agreements(caller, write=True)
    withdrawn = agreements.withdraw()
    if agreements.folder:
        shutil.rmtree(agreements.folder / last_good.FOLDER, ignore_errors=True)
    return withdrawn

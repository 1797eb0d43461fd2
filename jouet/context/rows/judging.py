"""When there is evidence enough to judge a part, and when cutting it is worth suggesting."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from jouet.context.rows.row import Row
from jouet.context.rows.tallies import Carrier
from jouet.text import count

# What half of all sessions need goes unseen in five of them only once in 32 times.
FEWEST_SESSIONS = 5
FEWEST_PROMPTS = 10
RARE_SESSIONS = 0.1
RARE_PROMPTS = 0.05
# Tokens in each prompt. Less is not worth a person's decision.
LEAST_SAVING = 50


def judge(row: Row, evidence: Sequence[Carrier], objection: str = "") -> Row:
    """`row` with its need and its waste. An `objection` keeps it from being suggested."""
    sessions = len({one.family for one in evidence})
    prompts = sum(one.prompts for one in evidence)
    needing = len({one.family for one in evidence if one.needed})
    row = replace(row, sessions=sessions, sessions_needed=needing)
    if sessions < FEWEST_SESSIONS:
        lacking = FEWEST_SESSIONS - sessions
        return replace(row, sessions_lacking=lacking, why=f"needs {count(lacking, 'more session')}")
    if prompts < FEWEST_PROMPTS:
        why = f"needs {count(FEWEST_PROMPTS - prompts, 'more prompt')}"
        return replace(row, sessions_lacking=1, why=why)
    needed = min(sum(one.needed for one in evidence) / prompts, 1)
    rare = needed <= RARE_PROMPTS
    if needing > sessions * RARE_SESSIONS:
        objection = f"needed in {needing} of {sessions} sessions"
    elif row.per_prompt * (1 - needed) < LEAST_SAVING:
        objection = objection or "too small to be worth cutting"
    return replace(
        row,
        needed=needed,
        wasted=round(row.window * (1 - needed)),
        wasted_cost=None if row.cost is None else row.cost * (1 - needed),
        suggested=rare and not objection,
        why=objection if rare else "",
    )

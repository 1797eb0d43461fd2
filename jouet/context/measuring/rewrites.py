"""Why a prompt wrote to the provider's cache, as far as its transcript can tell."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jouet.context.measuring.timeline import Prompt

SHORT_SECONDS, LONG_SECONDS = 300, 3600


def explain(prompts: list[Prompt], compacted: set[int]) -> None:
    """`prompts` are one conversation's, and `compacted` those that follow a compaction."""
    lifetime = SHORT_SECONDS
    for at, prompt in enumerate(prompts):
        before = prompts[at - 1]
        if at == 0:
            prompt.cause = "first_call"
        elif at in compacted:
            prompt.cause = "compaction"
        elif prompt.model != before.model:
            prompt.cause = "model_change"
        elif (pause := prompt.at - before.at) > lifetime:
            prompt.cause = "long_pause" if pause > LONG_SECONDS else "short_pause"
        if prompt.tokens[2]:
            lifetime = LONG_SECONDS if prompt.cache_write_1h else SHORT_SECONDS

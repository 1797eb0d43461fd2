"""Ask Gemini CLI one question, with no tools. It has no flag to keep no transcript."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

import msgspec

PROGRAM = "gemini"
OWN_TOKENS = 10_000
ENVIRONMENT: dict[str, str] = {}

# A tool that is denied outright is not offered to the model.
POLICY = '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n'


class Tokens(msgspec.Struct):
    total: int = 0


class Model(msgspec.Struct):
    tokens: Tokens


class Stats(msgspec.Struct):
    models: dict[str, Model]


class Result(msgspec.Struct):
    response: str = ""
    stats: Stats | None = None


def arguments(folder: Path, env: Mapping[str, str]) -> list[str]:
    policy = folder.with_name("no-tools.toml")
    policy.write_text(POLICY)
    return [
        "--prompt=",
        "--output-format=json",
        "--skip-trust",
        "--approval-mode=default",
        f"--policy={policy}",
        "--extensions=none",
        # An empty list would allow every server, so this allows one that doesn't exist.
        "--allowed-mcp-server-names=jouet-allows-none",
    ]


def answer(output: str) -> tuple[str, int]:
    result = msgspec.json.decode(output, type=Result)
    models = result.stats.models.values() if result.stats else ()
    return result.response, sum(model.tokens.total for model in models)

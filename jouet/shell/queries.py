"""Find the statements that a command gives to a database: in a word, a heredoc or a pipe."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from jouet.shell.effects import feeders
from jouet.shell.model import Command

SQL_CLIENTS = frozenset(
    {
        *("psql", "pgcli", "mysql", "mariadb", "mycli", "mysqlsh", "sqlite3", "sqlite", "duckdb"),
        *("sqlcmd", "sqlplus", "cockroach", "clickhouse", "clickhouse-client", "cqlsh", "snowsql"),
        *("bq", "usql", "turso", "wrangler", "supabase", "prisma", "heroku", "pscale", "trino"),
    }
)
KEY_VALUE_CLIENTS = frozenset({"redis-cli", "valkey-cli", "keydb-cli", "etcdctl"})
SCRIPT_CLIENTS = frozenset({"mongosh", "mongo"})
CLIENTS = SQL_CLIENTS | KEY_VALUE_CLIENTS | SCRIPT_CLIENTS
NOT_STATEMENTS = r"--[^\n]*|/\*.*?(?:\*/|\Z)|'[^']*'"


def statements(command: Command, line: Sequence[Command]) -> Iterator[str]:
    """Yield each on one line. SQL comes without its comments and quoted strings."""
    program = command.program
    if program not in CLIENTS:
        return
    texts = [command.stdin or ""]
    for feeder in feeders(command, line):
        texts += feeder.args if feeder.program in ("echo", "printf") else [feeder.stdin or ""]
    if program in KEY_VALUE_CLIENTS:
        texts = [" ".join(command.args), *(row for text in texts for row in text.splitlines())]
    else:
        values = (flag.value or "" for flag in command.options + command.flags)
        texts += (word for word in (*command.args, *values) if " " in word or "(" in word)
        # `-e` is not known to take a value, so one that is attached was read as letters.
        texts += (word[2:] for word in command.argv if word.startswith("-e") and " " in word)
    for text in filter(None, texts):
        if program in SQL_CLIENTS:
            text = re.sub(NOT_STATEMENTS, " ", text.replace("\\n", "\n"), flags=re.S)
        yield from filter(None, (" ".join(part.split()) for part in text.split(";")))

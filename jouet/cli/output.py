"""Print a command's result as one JSON document, or as text for a terminal or a pipe."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from typing import Any, NamedTuple, NoReturn, TypeVar

import typer

from jouet.base.text import printable

STYLES = {r"(?m)^#+ .*": "bold", r"\*\*[^*\n]+\*\*": "bold", r"`[^`\n]+`": "cyan"}

T = TypeVar("T")

as_json = False


class Table(NamedTuple):
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]
    when_empty: str = ""


def group() -> typer.Typer:
    """A Typer with plain help, which costs no import of rich."""
    return typer.Typer(add_completion=False, rich_markup_mode=None)


def choose_format(args: Sequence[str]) -> None:
    global as_json
    as_json = "--json" in takewhile(lambda arg: arg != "--", args)


def show(data: object, *parts: str | Table, exit_code: int = 0, keep: str = "") -> NoReturn:
    """End the command with `data` under `--json`, and with `parts` otherwise.

    `keep` names a list in `data` that is printed even when it is empty.
    """
    if as_json:
        print_json(data, keep)
    else:
        for part in filter(None, parts):
            _print_table(part) if isinstance(part, Table) else _print_text(part)
    sys.stdout.flush()
    raise typer.Exit(exit_code)


def warn(*lines: str) -> None:
    for line in lines:
        typer.echo(f"jouet: {printable(line)}", err=True)


def progress(items: Iterable[T], total: int, label: str = "Reading sessions") -> Iterator[T]:
    """`items`, with a bar on standard error while they come, if that is a terminal."""
    if not total or not sys.stderr.isatty():
        yield from items
        return
    from rich.console import Console
    from rich.progress import Progress

    # Refreshing by itself takes a thread, and a process that has one can't safely fork.
    with Progress(console=Console(stderr=True), transient=True, auto_refresh=False) as bar:
        task = bar.add_task(label, total=total)
        for done, item in enumerate(items, 1):
            bar.update(task, completed=done, refresh=done % (1 + total // 100) == 0)
            yield item


def print_json(data: object, keep: str = "") -> None:
    import json

    import msgspec

    document = _without_empty(msgspec.to_builtins(data, enc_hook=str))
    if keep:
        document.setdefault(keep, [])
    sys.stdout.write(json.dumps(document, indent=2 if sys.stdout.isatty() else None) + "\n")


def _without_empty(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_without_empty(item) for item in value]
    if isinstance(value, dict):
        return {
            key: kept
            for key, item in value.items()
            if (kept := item if type(item) is str else _without_empty(item))
            or type(kept) in (int, float)
        }
    return value


def _print_text(text: str) -> None:
    if not sys.stdout.isatty():
        sys.stdout.write(text + "\n")
        return
    from rich.console import Console
    from rich.text import Text

    styled = Text(text)
    for pattern, style in STYLES.items():
        styled.highlight_regex(pattern, style)
    Console().print(styled, soft_wrap=True)


def _print_table(table: Table) -> None:
    rows = [["" if cell is None else printable(str(cell)) for cell in row] for row in table.rows]
    if not rows:
        if table.when_empty:
            _print_text(table.when_empty)
    elif not sys.stdout.isatty():
        sys.stdout.writelines("\t".join(row).rstrip("\t") + "\n" for row in rows)
    else:
        import rich.table
        from rich.console import Console
        from rich.text import Text

        # An id is there to be copied, so the other columns fold first.
        columns = (
            rich.table.Column(name, overflow="fold", no_wrap=name.lower() == "id")
            for name in table.columns
        )
        drawn = rich.table.Table(*columns, box=None, pad_edge=False, header_style="bold cyan")
        for row in rows:
            drawn.add_row(*map(Text, row))
        Console().print(drawn)


def confirm(question: str, *, yes: bool) -> bool:
    """Ask at a terminal. Anywhere else, only `--yes` is a yes."""
    if yes or as_json or not sys.stdin.isatty():
        return yes
    return typer.confirm(question, err=True)

"""`make reference` writes the pages of `docs/reference/` that come from the code."""

import inspect
import re
import tomllib
from datetime import timedelta
from importlib import import_module
from importlib.resources import files
from pathlib import Path

from jouet.background import work_kinds
from jouet.cli.commands import GROUPS
from jouet.handoff import drift
from jouet.mcp.tools import TOOLS
from tests.promises import commands
from tests.support.sandbox import PROJECT

FOLDER = PROJECT / "docs/reference"
# A figure in `limits.md` here is a constant's full name, and the unit to show it in.
FIGURE = re.compile(r"\{([\w.]+)\.([A-Z_]+)(?: (\w+))?\}")
UNITS = {None: 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30, "MB": 10**6}
UNITS |= {"ms": 0.001, "s": 1, "min": 60, "h": 3600, "days": 86_400}
OPENING = """\
# Commands and flags

`make reference` writes this page from the code. [Settings](settings.md) and the Lua of
[scripts](rule-scripts.md) and [routines](routines.md) have their own pages.

Every command takes `--json` and `--help`. Exit codes: 0 done, 1 failed or drifted, 2 usage,
3 not found, 4 precondition, 5 remote, 124 timed out, 130 interrupted."""


def pages():
    return {FOLDER / "commands.md": _commands_page(), FOLDER / "limits.md": _limits_page()}


def _limits_page():
    def figure(found):
        module, name, unit = found.groups()
        value = getattr(import_module(module), name)
        number = value.total_seconds() if isinstance(value, timedelta) else value
        return f"{number / UNITS[unit]:,.10g} {unit or ''}".rstrip()

    return FIGURE.sub(figure, Path(__file__).with_name("limits.md").read_text())


def _commands_page():
    sections = (_commands(), _tools(), _rules(), _drift(), _work())
    return "\n\n".join([OPENING, *(block for section in sections for block in section)]) + "\n"


def _commands():
    everything = commands.everything()
    for group in GROUPS:
        yield f"## {group.name}"
        for name in group.commands:
            family = (pair for pair in everything.items() if pair[0].split()[0] == name)
            yield "\n".join(line for pair in family for line in _command(*pair))


def _command(path, command):
    if not commands.runs(command):
        return
    arguments = [each for each in commands.arguments(command) if not each.hidden]
    usage = [_name(each) if each.required else f"[{_name(each)}]" for each in arguments]
    yield f"- **`{' '.join(['jouet', path, *usage])}`** {_prose(_first_paragraph(command.help))}"
    for argument in arguments:
        yield f"  - `{_name(argument)}` {_help(argument)}"
    for option in commands.options(command):
        if not option.hidden:
            value = "" if option.is_flag else f" {_name(option)}"
            flags = ", ".join([*option.opts, *option.secondary_opts])
            yield f"  - `{flags}{value}` {_help(option)}"


def _name(parameter):
    name = parameter.metavar or parameter.name.upper().rstrip("_")
    name = re.sub(r"^\[(.*)\]$", r"\1", name.removesuffix("...")).removesuffix("...")
    return name + "..." * (parameter.nargs == -1)


def _help(parameter):
    parts = [_prose(parameter.help)]
    if choices := getattr(parameter.type, "choices", ()):
        parts.append(f"One of {_codes(choices)}.")
    if parameter.default not in (None, False, "", "-", (), []):
        parts.append(f"Default: `{parameter.default}`.")
    return " ".join(parts)


def _tools():
    def row(tool):
        schema = tool.definition()["inputSchema"]
        required = schema.get("required", ())
        names = [name if name in required else f"[{name}]" for name in schema["properties"]]
        return f"`{tool.name}`", _codes(names), _prose(tool.definition()["description"])

    yield "## MCP tools"
    yield _table(("Tool", "Parameters", "What the model is told"), map(row, TOOLS))


def _rules():
    paths = sorted(files("jouet.rules").joinpath("builtin").glob("*.toml"))
    rules = [rule for path in paths for rule in tomllib.loads(path.read_text())["rule"]]
    rows = [(f"`{rule['name']}`", rule["mode"], _prose(rule["why"])) for rule in rules]
    yield "## Built-in rules"
    yield _table(("Rule", "Mode", "Why"), rows)


def _drift():
    source = "".join(map(inspect.getsource, drift.COMPARISONS))
    codes = dict.fromkeys(re.findall(r'(?:Drift\(\s*"|"(?=daemon_))(\w+)"', source))
    yield "## Drift codes"
    yield f"{_codes(codes)}. [Handoffs](handoffs.md) says what each means."


def _work():
    def row(kind, module):
        return f"`{kind}`", _prose(_first_paragraph(import_module(module).__doc__))

    yield "## Kinds of work"
    yield _table(("Kind", "What it is"), (row(*pair) for pair in work_kinds.MODULES.items()))


def _table(columns, rows):
    lines = [" | ".join(cell.replace("|", r"\|") for cell in row) for row in (columns, *rows)]
    head, *body = (f"| {line} |" for line in lines)
    return "\n".join([head, "|" + "---|" * len(columns), *body])


def _codes(names):
    return ", ".join(f"`{name}`" for name in names)


def _first_paragraph(text):
    return text.partition("\n\n")[0]


def _prose(text):
    """One line, in which nothing outside code reads as a tag or as emphasis."""
    line = " ".join((text or "").split())
    return re.sub(r"(`[^`]*`)|[<*]", lambda found: found[1] or "\\" + found[0], line)


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text)

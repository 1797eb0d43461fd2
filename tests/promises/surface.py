"""What a script or an agent can depend on, as lines that each state one fact.

An addition makes new lines and changes none, so a line that goes missing is a broken promise.
"""

import inspect
import json
import re
from pathlib import Path

import gitstate
from jouet.agents import session_variables
from jouet.base import errors, settings
from tests.promises import commands, story, tour
from tests.support.sandbox import PROJECT

# Any other key is data, such as a path, or an id that happens to have no digit.
FIELD = re.compile(r"(?![a-f]{8,}$)[a-z][a-z_]*(_\d+_[a-z]+)?")
JSON_TYPES = {str: "text", int: "number", float: "number", bool: "boolean", type(None): "null"}

# Returns a word for each thing that the Lua in place of `%s` surveys.
LUA_SURVEY = """
local found = {}
local function survey(path, value, shallow)
  found[#found + 1] = path .. ":" .. type(value)
  for key, item in pairs(type(value) == "table" and not shallow and value or {}) do
    survey(path .. (type(key) == "number" and "[]" or "." .. key), item)
  end
end
%s
return table.concat(found, " ")
"""
LUA_GLOBALS = "for name, value in pairs(_G) do survey(name, value, true) end"


def file(name):
    return Path(__file__).parent / "surface" / f"{name}.txt"


def recorded(name):
    return set(file(name).read_text().splitlines()) if file(name).exists() else set()


def command_line(jouet):
    for path, command in commands.everything().items():
        required = [each.opts[0] for each in commands.options(command) if each.required]
        positions = sum(each.required for each in commands.arguments(command))
        if commands.runs(command):
            yield f"jouet {path}: needs {' '.join([f'{positions} arguments', *required])}"
        for number, argument in enumerate(commands.arguments(command), 1):
            yield from _parameter(f"jouet {path}: argument {number}", argument)
        for option in commands.options(command):
            for flag in (*option.opts, *option.secondary_opts):
                yield from _parameter(f"jouet {path}: {flag}", option)
    for error in vars(errors).values():
        if inspect.isclass(error) and issubclass(error, errors.Failed):
            yield f"error {error.code}: exits {error.exit_code}"


def _parameter(name, parameter):
    flag = getattr(parameter, "is_flag", False)
    yield f"{name} is a switch" if flag else f"{name} takes a value"
    if parameter.multiple or parameter.nargs == -1:
        yield f"{name} repeats"
    for choice in getattr(parameter.type, "choices", ()):
        yield f"{name} may be {choice}"


def settings_and_variables(jouet):
    levels = ["config.local.toml", "config.toml", ".jouet/config.toml"]
    for key, setting in settings.ALL.items():
        yield f"{key}: defaults to {json.dumps(setting.default)}"
        for place in (*levels[: setting.open_to + 1], setting.variable):
            yield f"{key}: is read from {place}"
    documented = _variables(PROJECT / "docs", "*.md")
    for name in {
        *session_variables(),
        *documented & _variables(Path(errors.__file__).parents[1], "*.py"),
    }:
        if name not in {setting.variable for setting in settings.ALL.values()}:
            yield f"variable {name}"


def _variables(folder, pattern):
    text = "".join(path.read_text() for path in folder.rglob(pattern))
    return set(re.findall(r"\bJOUET_[A-Z_]+", text))


def json_fields(jouet):
    tour.take(jouet)
    paths = sorted(commands.everything(), key=len, reverse=True)
    for line, code, document in jouet.answers:
        path = next((path for path in paths if f"{line} ".startswith(f"{path} ")), None)
        name = f"jouet {path}" if path else "jouet"
        yield f"{name}: can exit {code}"
        for field in _fields("", document):
            yield f"{name}: {field}"


def _fields(path, value):
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _fields(f"{path}.{key if FIELD.fullmatch(key) else '*'}", item)
    elif isinstance(value, list):
        for item in value:
            yield from _fields(f"{path}[]", item)
    else:
        yield f"{path} is {JSON_TYPES[type(value)]}"
        if path.endswith(("error.code", "drift[].code")):
            yield f"{path} can be {value}"


def mcp_tools(jouet):
    from jouet.mcp.tools import TOOLS

    for tool in TOOLS:
        schema = tool.definition()["inputSchema"]
        yield f"{tool.name}: needs ({', '.join(schema.get('required', ()))})"
        for name, about in schema["properties"].items():
            yield f"{tool.name}: {name} is {about['type']}"
            for choice in about.get("enum", ()):
                yield f"{tool.name}: {name} may be {choice}"


def lua(jouet):
    from jouet.routines.primitives import NAMES, Primitives

    story.project(jouet)
    jouet.repo.write({"README.md": "changed\n", "new.txt": ""})

    routine = Path(jouet("routine new survey")["routine"]["path"])
    checkout = "survey('jouet.checkout()', jouet.checkout())"
    routine.write_text(LUA_SURVEY % "\n".join([*_surveys("routines"), checkout]))
    yield from _seen("routine", jouet("run survey word")["result"])
    for name in NAMES:
        yield from _signature(f"routine: jouet.{name}", getattr(Primitives, name))

    # A script's message is short, so each name has a rule of its own.
    rules = routine.parents[1] / "rules"
    rules.mkdir(exist_ok=True)
    for number, survey in enumerate(_surveys("rule-scripts")):
        rule = {"name": f"s{number}", "why": "To look.", "message": "Seen."}
        rule |= {"script": LUA_SURVEY % survey, "match.command": "make"}
        lines = [f"{key} = {json.dumps(value)}" for key, value in rule.items()]
        (rules / f"{number}.toml").write_text("\n".join(["[[rule]]", *lines]))
    for verdict in jouet("explain 'A=1 sudo make -k test 2>log | wc'")["rules"]:
        yield from _seen("script", verdict["message"])


def _surveys(page):
    """Lua can't list the `jouet` table, so the names are those that the manual gives."""
    names = re.findall(
        r"(?m)^\| `jouet\.(\w+)", (PROJECT / f"docs/reference/{page}.md").read_text()
    )
    return [LUA_GLOBALS, *(f"survey('jouet.{name}', jouet.{name})" for name in names)]


def _seen(by, text):
    return (f"{by}: {fact.replace(':', ' is a ')}" for fact in text.split())


def library(jouet):
    for name in gitstate.__all__:
        thing = getattr(gitstate, name)
        yield from _class(name, thing) if inspect.isclass(thing) else _signature(name, thing)


def _class(name, thing):
    yield f"{name} is a class"
    ours = [base for base in thing.__mro__ if base.__module__.startswith("gitstate")]
    for base in thing.__mro__[1:]:
        if base.__name__ in (*gitstate.__all__, "Exception", "Mapping"):
            yield f"{name} extends {base.__name__}"
    for base in ours:
        for member in {*vars(base), *inspect.get_annotations(base)}:
            value = getattr(thing, member, None)
            written_here = inspect.isroutine(value) and getattr(value, "__module__", None)
            if written_here and written_here.startswith("gitstate"):
                if member == "__init__" or not member.startswith("_"):
                    yield from _signature(f"{name}.{member}", value)
            elif not member.startswith("_"):
                yield f"{name}.{member} is an attribute"


def _signature(name, function):
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    starred = [p for p in parameters if p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    required = [p.name for p in parameters if p.default is p.empty and p not in starred]
    yield f"{name} needs ({', '.join(required)})"
    for number, each in enumerate(parameters, 1):
        where = "by name" if each.kind == each.KEYWORD_ONLY else f"as argument {number}"
        yield f"{name} takes {'any number of ' * (each in starred)}{each.name} {where}"


PARTS = {
    "commands": command_line,
    "settings": settings_and_variables,
    "json": json_fields,
    "mcp": mcp_tools,
    "lua": lua,
    "gitstate": library,
}

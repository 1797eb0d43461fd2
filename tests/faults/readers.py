"""Our own readers, each with input that it accepts and the pieces of its syntax.

The fuzzer mixes these, and `limits.py` repeats them. A reader may refuse with one of jouet's errors
and with nothing else.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec

from jouet import agents, shell
from jouet.agents import context_parts
from jouet.base import files
from jouet.base.caller import Caller
from jouet.base.journal import Journal, Position
from jouet.base.redact import holds_secret, redact
from jouet.context.measuring import daily_totals
from jouet.edits import instruction_sections, toml_text
from jouet.edits.json_text import JsonText
from jouet.edits.yaml_text import Tangled, YamlText
from jouet.handoff import store
from jouet.llm import replies
from jouet.notes import adding, dependencies, draft, symbols
from jouet.search.terms import terms
from jouet.sessions import reading
from jouet.wind import digest
from tests.support import context
from tests.support.other_transcripts import Cursor, Gemini

SHELL = ["$(", ")", "`", "'", '"', "\\", "${", "}", "((", "<<E\n", "a|", "a;", "{ ", "(", "-a", "#"]
SHELL += ["sh -c ", "env ", "a=", "<(", "$'", "if ", "[[ ", "{a,", "\n", ">", " "]
PROSE = [
    "a",
    " ",
    "\n",
    "a.",
    "a/",
    "a:",
    "`",
    "aB",
    "a_",
    "-",
    "1",
    "é",
    "a(",
    '"',
    "a.py:",
    "@a ",
]
SECRETS = ["token=", "://", "a:b@", "-----BEGIN PRIVATE KEY-----", "eyJ", "Bearer ", "--password "]
JSON = ["[", "]", "{", "}", '{"a":', '"', "\\", ",", "1", " ", "\n", "{}", "//", "/*", "```"]
MARKDOWN = ["# a\n", ">", "- ", "```\n", "---\n", "[", "[a]: ", "<!--", "\n", "\r", " ", "a\n", "="]
CONFIG = ["[", "{", "a.", "a = ", "[a]\n", "- ", "a: ", "\n", " ", '"', "'", "#", "&a ", "*a", "? "]
CODE = [
    "'a'+",
    "(",
    "{",
    "[",
    "<",
    '"',
    "`",
    "/*",
    "a.",
    "a+",
    "a(",
    "\n",
    " ",
    "#if a\n",
    "<a>",
    "a,",
    "@",
]

SOURCES = {
    "a.py": "class A:\n    @b\n    def f(self, x=1):\n        'Doc.'\n        return g(f'{x}')\n",
    "a.tsx": "export class A<T> { f(x: T) { return <p a='b'>{g(`${x}`)} c</p> } }\nconst h = 1\n",
    "a.js": "function f(x) { return g(x) }\nmodule.exports = { h: () => 0x1f, 'k'() {} }\n",
    "a.go": 'package a\ntype A struct{ x int }\nfunc (a *A) F() string { return g("x") }\n',
    "a.rs": 'mod m { impl<T> A for B<T> { fn f(&self) { g!("x"); h(1) } } }\nenum E { A }\n',
    "a.java": 'class A { enum E { X } @B int f(int x) { return g("x", 1L); } }\n',
    "a.cpp": "#define M(x) x\nnamespace n { struct A { int f(); }; }\nint n::A::f() { g(1); }\n",
    "a.rb": "module M\n  class A < B\n    def self.f(x) = g(<<~E)\n      a\n    E\n  end\nend\n",
}
NOTE = '{"kind": "rule", "title": "Once", "answers": ["Why?"], "body": "a.py:f", "deps": ["a.py"]}'


class Reader(NamedTuple):
    read: Callable[[str], object]
    sample: str
    pieces: list[str]


class Verdict(msgspec.Struct):
    verdict: str
    reasons: tuple[str, ...] = ()


def saved(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encoded(text))
    return path


def encoded(text):
    return text.encode(errors="surrogateescape")


def command_line(text):
    return [(command.shape, command) for command in shell.parse(text).commands]


def redaction(text):
    return redact(text), holds_secret(text)


def transcript(path, text):
    session = reading.read(saved(path, text))
    return session, daily_totals.of_file(path), digest.report(Caller.this_process(), [path])


def payload(agent, text):
    with suppress(ValueError, RecursionError):  # The hook logs these, and lets the call run.
        if isinstance(document := json.loads(text), dict):
            return [agents.get(agent).format.read(kind, document) for kind in agents.events.KINDS]
    return None


def notes(text):
    for entry in adding.read(text):
        draft.check(draft.tidied(entry.note))
    return True


def mentions(text):
    return dependencies.located(text), dependencies.files(text), dependencies.mentions(text)


def source(name, text):
    data = encoded(text)
    return symbols.outline(name, data), symbols.vocabulary(name, data), symbols.calls(name, data)


def instructions(path, text):
    found = instruction_sections.split(text)
    assert all(section.text == text[section.start : section.end] for section in found)
    return (
        found,
        context_parts.front_matter(saved(path, text)),
        context_parts.with_imports([path], path.parent),
    )


def json_settings(text):
    document = JsonText(text, Path("settings.json"), comments=True)
    document.append((), 1, "ours")
    return document


def toml_settings(path, text):
    return toml_text.edit(files.read_text(saved(path, text)), path, {("ours", "x"): {"a": 1}})


def yaml_settings(path, text):
    with suppress(Tangled):
        document = YamlText(files.read_text(saved(path, text)), path)
        document.get(("post-commit", "commands", "lint"), dict)
        document.remove(("post-commit", "commands", "lint"))
        return document


def journal(folder, text):
    saved(folder / "000001.jsonl", text)
    log = Journal(folder, 1 << 30, 2)
    log.append({"ours": 1})
    assert next(log.newest_first()) == {"ours": 1}
    return list(log.after(Position()))


def transcripts(home):
    for agent in (context.Claude, context.Codex):
        made = agent(home, at=1e9).skills(ship="Ship it.").prompt("fix it").shell("make", "no", 2)
        yield made.read("a.py").edit("a.py").refuse("rm a").interrupt().compact().say("Done.")
    for agent in (Gemini, Cursor):
        yield agent(home, at=1e9).prompt("fix it").shell("make").say("Done.")


def readers(folder, handoff):
    """By name. `folder` is for their files, and `handoff` is one that jouet wrote as JSON."""
    line = (
        "cd a && X=1 git commit -m \"$(cat <<'E'\nhi\nE\n)\" 2>&1 | tail; for f in *; do ls; done"
    )
    prose = "Why does `shop/cart.py:Cart.total` call round_cents() with --strict?"
    skill = "---\nname: ship\ndescription: Ship.\n---\n# One\n@a.md\n\nTwo\n---\n```\n# no\n```\n"
    event = '{"t": "tool", "name": "shell", "input": "make", "result": "no", "exit_code": 2}\n'
    found = {
        "shell": Reader(command_line, line, SHELL),
        "redaction": Reader(redaction, "curl -u a:b https://x?token=a1B2", [*SECRETS, *PROSE]),
        "reply": Reader(
            partial(replies.read, schema=Verdict),
            'So:\n```json\n{"verdict": "holds", "reasons": ["a"]}\n```',
            JSON,
        ),
        "notes": Reader(notes, NOTE, JSON),
        "pointers": Reader(mentions, prose, PROSE),
        "terms": Reader(terms, prose, PROSE),
        "instructions": Reader(partial(instructions, folder / "SKILL.md"), skill, MARKDOWN),
        "json": Reader(json_settings, '{\n  // Why.\n  "a": [1, {"b": null}]\n}\n', JSON),
        "toml": Reader(partial(toml_settings, folder / "a.toml"), "a = 1\n[ours]\nb = 2\n", CONFIG),
        "yaml": Reader(
            partial(yaml_settings, folder / "a.yml"),
            "# Why.\npost-commit:\n  commands:\n    lint: {run: make}\nskip:\n- merge\n",
            CONFIG,
        ),
        "handoff": Reader(lambda text: store.read(saved(folder / "h", text)), handoff, JSON),
        "journal": Reader(partial(journal, folder / "journal"), event * 2, JSON),
    }
    for name, text in SOURCES.items():
        found[f"symbols{Path(name).suffix}"] = Reader(partial(source, name), text, CODE)
    for made in transcripts(folder):
        name = type(made).__name__.lower()
        read = partial(transcript, made.path)
        found[f"transcript.{name}"] = Reader(read, made.write().read_text(), JSON)
    tools = {"claude": "Bash", "codex": "Bash", "gemini": "run_shell_command", "cursor": "Shell"}
    for agent, tool in tools.items():
        call = {"session_id": "s", "cwd": "/a", "tool_name": tool, "tool_input": {"command": "ls"}}
        call |= {"tool_response": {"llmContent": "Exit Code: 1"}, "tool_output": '{"exitCode": 1}'}
        call |= {"error": "Exit code 1", "prompt": "a", "duration": 1, "workspace_roots": ["/a"]}
        found[f"payload.{agent}"] = Reader(partial(payload, agent), json.dumps(call), JSON)
    return found

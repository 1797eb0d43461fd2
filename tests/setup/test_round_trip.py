"""However a file is laid out, setup adds to it and uninstall gives the same bytes back."""

import json
import tempfile
import tomllib
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from jouet.base.caller import Caller
from jouet.edits.json_text import JsonText
from jouet.setup.hooks import plan_install, plan_uninstall
from tests.setup.homes import group, save, tree

SPACES = ["", "", " ", "\n", "\n  ", "\n\t", "\n\n    "]
COMMENTS = [' // a "note", }\n', "/* [, */", "\n  // hooks  \n  "]
FILES = {"claude": "settings.json", "gemini": "settings.json", "cursor": "hooks.json"}

scalars = st.sampled_from([1.50, None, "é // not a comment", 'a "}" \\', [], {}])
entries = st.lists(st.sampled_from([group("lint"), group(), {"command": "fmt"}]), max_size=2)
events = st.dictionaries(st.sampled_from(["SessionStart", "stop", "Other"]), entries)
documents = st.fixed_dictionaries({}, optional={"a": scalars, "hooks": events, "version": scalars})
TOML = [
    'model = "x"  # Why.\n',
    "\n",
    "# A comment.\n",
    "[features]\nhooks = true\n",
    "[hooks.state]\n",
    "[hooks.state.'/other:stop:0:0']\ntrusted_hash = 'a'\n",
    '[[hooks.Stop]]\nmatcher = "x"\n',
    '[projects."/p"]\ntrust_level = "trusted"\n',
]


def lay_out(value, gap):
    if isinstance(value, dict):
        items = [f'"{key}"{gap()}:{gap()}{lay_out(item, gap)}' for key, item in value.items()]
    elif isinstance(value, list):
        items = [lay_out(item, gap) for item in value]
    else:
        return json.dumps(value, ensure_ascii=False)
    inside = ",".join(gap() + item + gap() for item in items) or gap()
    return f"{{{inside}}}" if isinstance(value, dict) else f"[{inside}]"


def round_trip(agent, name, text):
    """The file's text while the hooks are installed."""
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        path = save(home / f".{agent}" / name, text)
        caller, before = Caller(home, {"HOME": folder}, 0), tree(home)
        plan = plan_install(caller, [agent], project=False)
        plan.apply(plan.changes)
        installed = path.read_bytes().decode("utf-8-sig")
        assert not plan_install(caller, [agent], project=False).changes
        plan = plan_uninstall(caller, [agent], project=False)
        plan.apply(plan.changes)
        assert tree(home) == before
    if "\r\n" in text:
        assert installed.count("\n") == installed.count("\r\n")
    return installed


saved_as = st.tuples(st.sampled_from(["", "\ufeff"]), st.sampled_from(["\n", "\r\n"]))


@settings(max_examples=150)
@given(st.sampled_from(list(FILES)), documents, st.randoms(use_true_random=False), saved_as)
def test_json(agent, document, random, saved):
    gaps = SPACES + COMMENTS * (agent == "gemini")

    def gap():
        return random.choice(gaps)

    text = saved[0] + (gap() + lay_out(document, gap) + gap()).replace("\n", saved[1])

    installed = JsonText(round_trip(agent, FILES[agent], text), Path(), comments=True).data

    assert f"jouet hook {agent} pre-tool" in json.dumps(installed)
    assert installed.get("a") == document.get("a")
    for event, theirs in document.get("hooks", {}).items():
        assert installed["hooks"][event][: len(theirs)] == theirs


@settings(max_examples=40)
@given(st.lists(st.sampled_from(TOML), unique=True), st.booleans(), saved_as)
def test_toml(parts, ends_its_line, saved):
    text = "".join(parts) if ends_its_line else "".join(parts).removesuffix("\n")

    installed = round_trip("codex", "config.toml", saved[0] + text.replace("\n", saved[1]))

    assert any(":pre_tool_use:0:0" in key for key in tomllib.loads(installed)["hooks"]["state"])


def test_an_empty_file_and_an_inline_table():
    assert "PreToolUse" in round_trip("claude", "settings.json", "")
    assert "trusted_hash" in round_trip("codex", "config.toml", "[hooks]\nstate = {}\n")

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from jouet.agents import names
from jouet.base import hook_log
from jouet.base.places import Places
from jouet.hook import client
from jouet.hook.respond import respond
from jouet.notes.usage_report import report
from tests.support.hooks import NO_WORKER, Session
from tests.support.notes import CART, add_note, add_notes, caller_in, sample_project, typed_note
from tests.support.sandbox import run

ASKED = "why are cart totals rounded once in Cart.total"
EDITED = {"shop/cart.py": CART.replace("1 + tax_rate", "2 + tax_rate")}
EDIT_TOOLS = {"claude": "Edit", "gemini": "replace", "cursor": "StrReplace"}
FROZEN = """\
[[rule]]
name = "frozen"
why = "The cart is being rewritten."
mode = "deny"
message = "Leave the cart alone."
match = { tool = "edit", paths = "cart.py" }
examples = { fires = [{ tool = "edit", paths = "cart.py" }], quiet = ["ls"] }
"""


@pytest.fixture
def note(repo):
    yield add_note(sample_project(repo), answers=["Why are cart totals rounded once?"])
    assert not list(hook_log.faults(Places.of(os.environ)))


def hook(cwd, kind, agent="claude", session="one", env=None, **fields):
    """What the agent is told."""
    payload = Session(cwd, session).payload(**fields).encode()
    request = [agent, kind], payload, os.fspath(cwd), os.environ | (env or {}), os.getpid()
    output, _, removals, _ = respond(request)
    for path in removals:
        os.unlink(path)
    return output


def edit(path="shop/cart.py", agent="claude"):
    if agent == "codex":
        patch = f"*** Begin Patch\n*** Update File: Makefile\n*** Update File: {path}\n"
        return {"agent": agent, "tool_name": "apply_patch", "tool_input": {"command": patch}}
    return {"agent": agent, "tool_name": EDIT_TOOLS[agent], "tool_input": {"file_path": str(path)}}


@pytest.mark.parametrize("agent", names())
def test_a_note_is_served_once_a_session(repo, note, agent):
    assert note.body in hook(repo, "prompt", agent, prompt=ASKED)
    assert hook(repo, "prompt", agent, prompt=ASKED) == ""
    assert hook(repo, "pre-tool", **edit(agent=agent)) == ""
    assert hook(repo, "post-tool", **edit(agent=agent)) == ""
    assert note.body in hook(repo, "prompt", agent, session="../two", prompt=ASKED)


@pytest.mark.parametrize(
    ("kind", "source", "again"),
    [
        ("pre-compact", None, True),
        ("session-start", "compact", True),
        ("session-start", "clear", True),
        ("session-start", "resume", False),
    ],
)
def test_it_is_served_again_once_the_model_has_lost_it(repo, note, kind, source, again):
    hook(repo, "prompt", prompt=ASKED)
    hook(repo, kind, source=source, env={"JOUET_HANDOFF_AUTO": "0"})

    assert (note.id in hook(repo, "prompt", prompt=ASKED)) == again


def test_parallel_hooks_serve_it_once(repo, note, monkeypatch):
    monkeypatch.setenv("JOUET_UNDO", "0")  # Its timer works only in a main thread.
    with ThreadPoolExecutor(8) as pool:
        said = list(pool.map(lambda _: hook(repo, "pre-tool", **edit()), range(8)))

    assert sum(note.id in each for each in said) == 1


@pytest.mark.parametrize(
    ("agent", "tag"), [("gemini", "hook_context"), ("claude", "ide_selection")]
)
def test_what_a_harness_put_in_the_prompt_is_ignored(repo, note, agent, tag):
    assert hook(repo, "prompt", agent, prompt=f"<{tag}>{ASKED}</{tag}>\n\nSay hello") == ""
    assert note.id in hook(repo, "prompt", agent, prompt=f"<{tag}>Hello</{tag}>\n\n{ASKED}")


@pytest.mark.parametrize("agent", names())
def test_an_edit_gets_the_rule_that_it_is_about_to_make_stale(repo, note, agent):
    tour = add_note(repo, "A tour of the cart", "It holds items.", ["shop/cart.py:Cart"], "map")

    said = hook(repo / "web", "pre-tool", **edit("../shop/cart.py", agent))
    repo.write(EDITED)
    said += hook(repo / "web", "post-tool", **edit("../shop/cart.py", agent))
    hook(repo, "pre-tool", **edit(agent=agent))
    hook(repo, "post-tool", **edit(agent=agent))

    assert said.count(note.body) == 1 and tour.id not in said
    usage = report(caller_in(repo), 1)
    assert (usage.requests, usage.edit_deliveries, usage.most_wanted) == (0, 1, [])


@pytest.mark.parametrize("agent", names())
def test_the_next_editor_hears_once_that_a_rule_s_code_has_changed(repo, note, agent):
    repo.write(EDITED)
    events = ("pre-tool", "post-tool") * 2

    said = "".join(hook(repo, kind, **edit(agent=agent)) for kind in events)

    assert said.count(note.body) == said.count("That change may have broken it") == 1


def test_an_edit_in_another_worktree_is_judged_there(repo, note):
    other = repo.add_worktree("other")
    repo.write(EDITED)

    assert "STALE" in hook(repo, "pre-tool", **edit())
    assert hook(repo, "pre-tool", **edit()) == ""
    assert [tally.times for tally in report(caller_in(repo), 1).most_wanted] == [1]
    there = hook(repo, "pre-tool", session="two", **edit(other / "shop/cart.py"))
    assert note.id in there and "STALE" not in there
    assert hook(repo, "pre-tool", **edit(repo.path.parent / "outside.py")) == ""


def test_an_edit_that_the_user_refuses_leaves_the_note_for_later(repo, note):
    hook(repo, "pre-tool", **edit(agent="gemini"))

    assert note.id in hook(repo, "prompt", "gemini", prompt=ASKED)


def test_a_denied_edit_gets_no_notes(repo, note):
    rule = Places.of(os.environ).config / "rules/frozen.toml"
    rule.parent.mkdir(parents=True)
    rule.write_text(FROZEN)

    denied = json.loads(hook(repo, "pre-tool", **edit()))["hookSpecificOutput"]
    rule.unlink()

    assert denied["permissionDecision"] == "deny" and "additionalContext" not in denied
    assert note.id in hook(repo, "pre-tool", **edit())


def test_rules_past_the_budget_are_named_once_and_come_with_later_edits(repo, note):
    second, long = add_notes(
        repo,
        [
            typed_note("Discounts come before tax", "Never after. " * 12, confidence=0.7),
            typed_note("A history of currencies", "Long ago. " * 100, confidence=0.6),
        ],
    )
    env = {"JOUET_NOTES_BUDGET_TOKENS": "130"}

    said = [hook(repo, "pre-tool", env=env, **edit()) for _ in range(3)]

    assert note.body in said[0] and f"{second.id}, {long.id}" in said[0]
    assert second.title in said[1]
    assert said[2] == ""


def test_settings_turn_the_hooks_off(repo, note):
    assert hook(repo, "pre-tool", env={"JOUET_NOTES_ON_EDIT": "0"}, **edit()) == ""
    assert hook(repo, "prompt", env={"JOUET_NOTES": "0"}, prompt=ASKED) == ""


def imported_by(repo, kind, **fields):
    argv = (sys.executable, "-X", "importtime", "-EPS", client.__file__, "claude", kind)
    done = run(*argv, cwd=repo, stdin=Session(repo).payload(**fields), env=NO_WORKER)
    return done.out, {line.split("|")[-1].strip() for line in done.err.splitlines()}


def test_a_repository_without_notes_pays_for_none(repo):
    said, loaded = imported_by(repo, "prompt", prompt=ASKED)

    assert said == ""
    assert not loaded & {"sqlite3", "jouet.notes.serving"}
    assert not (repo.git_dir / "jouet").exists()


def test_the_prompt_hook_loads_no_git_library_and_runs_no_process(repo, note):
    said, loaded = imported_by(repo, "prompt", prompt=ASKED)

    assert note.id in said
    assert not loaded & {"dulwich", "gitstate", "subprocess", "dataclasses", "tree_sitter"}


def test_both_hooks_follow_a_renamed_file_at_once(repo, note):
    whole = add_note(repo, "Tests stop early", "The first failure ends the run.", ["Makefile"])
    both = add_note(repo, "Rates", "Rates.", ["shop/tax.py:tax_rate", "shop/cart.py:round_cents"])
    repo.commit({"shop/copy.py": CART})
    (repo / "shop/cart.py").rename(repo / "shop/basket.py")
    repo.git("mv", "Makefile", "GNUmakefile")

    assert both.id in hook(repo, "pre-tool", **edit("shop/tax.py"))
    assert hook(repo, "pre-tool", **edit("shop/copy.py")) == ""
    assert note.id in hook(repo, "pre-tool", **edit("shop/basket.py"))
    assert whole.id in hook(repo, "pre-tool", **edit("GNUmakefile"))
    Places.of(os.environ).cache.joinpath("code.sqlite").unlink()
    assert note.id in hook(repo, "prompt", session="two", prompt=ASKED)

"""Every ```console block of the manual is typed into a shell, and prints what the page shows."""

import os
from pathlib import Path

import pytest

from tests.docs import scenes
from tests.docs.console import Example, examples
from tests.docs.pages import PAGES
from tests.support.sandbox import PROJECT, run

SCENES = {
    "README.md": scenes.a_fix_and_an_accident,
    "docs/getting-started.md": scenes.habits,
    "docs/mistakes.md": scenes.habits_and_mise,
    "docs/learning-notes.md": scenes.a_lesson,
    "docs/recovering-work.md": scenes.a_reset,
    "docs/past-work.md": scenes.a_past_fix,
    "docs/tokens.md": scenes.an_idle_server,
    "docs/other-machines.md": scenes.a_desktop,
}
WITH_EXAMPLES = [str(page.relative_to(PROJECT)) for page in PAGES if examples(page.read_text())]


@pytest.mark.parametrize("page", WITH_EXAMPLES)
def test_the_examples_print_what_the_page_shows(page, home):
    repo = scenes.shop(home)
    machines = (page in SCENES and SCENES[page](home, repo)) or {}

    for example in examples((PROJECT / page).read_text()):
        env = machines.get(example.machine, dict(os.environ))
        line = f"exec 2>&1\n{example.command}"
        done = run("sh", "-c", line, cwd=Path(env["HOME"], "shop"), env=env, code=None)
        printed = done.out.replace(env["HOME"], "/home/me")

        assert example.shows(printed), f"$ {example.command}{printed}"
        assert done.code in (0, 1), f"$ {example.command}{printed}"  # Drift is 1.


@pytest.mark.parametrize(
    ("shown", "printed", "same"),
    [
        ("4b615efce8  added\n", "0123456789\tadded\n", True),
        ("a\n…\nd …\n", "a\nb\nc\nd and more\n", True),
        ("1 note: 1 stale\n", "1 note: 1 fresh\n", False),
        ("a …\n", "a\nb\n", False),
        ("…\nb\n", "a\nb\nc\n", False),
        ("", "a warning\n", False),
    ],
)
def test_only_what_varies_or_is_left_out_may_differ(shown, printed, same):
    assert Example("", "true", shown).shows(printed) is same

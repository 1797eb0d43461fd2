"""Whatever a page names exists: other pages, their headings, commands and flags."""

import re

from jouet.cli import app
from tests.docs import pages
from tests.docs.pages import PAGES
from tests.promises import commands
from tests.support.sandbox import PROJECT

QUOTED = re.compile(r"'[^']*'|\"[^\"]*\"")
CALL = re.compile(r"(?:^|[|&;] )jouet ((?:(?! [|&;#]| -- ).)*)")
FLAG = re.compile(r"(?<![\w=-])--?[a-z][a-z-]*")
KNOWN = commands.everything()
EVERYWHERE = {"--json", "--help"}
OF_THE_ROOT = {"--version", "--install-completion", "--show-completion"}


def test_every_link_leads_to_a_page_and_a_heading():
    broken, reached = [], set(PROJECT.glob("*.md"))
    for page in PAGES:
        for link in pages.links(page):
            path, _, anchor = link.partition("#")
            target = (page.parent / path).resolve() if path else page
            if not target.exists() or (anchor and anchor not in pages.anchors(target)):
                broken.append(f"{page.relative_to(PROJECT)}: {link}")
            reached |= {target} - {page}

    assert broken == []
    assert set(PAGES) - reached == set()


def test_every_command_and_flag_exists():
    wrong = [
        f"{page.relative_to(PROJECT)}: {word} in `{line}`"
        for page in PAGES
        for line in pages.shell_lines(page)
        for word in unknown_words(line)
    ]

    assert wrong == []


def test_a_wrong_command_or_flag_is_noticed():
    line = "jouet rule mend | jouet pickup --restore --force && jouet fly"

    assert list(unknown_words(line)) == ["mend", "--force", "fly"]


def unknown_words(line):
    first, _, rest = line.partition(" ")
    if first in app.COMMANDS and rest.startswith("--"):  # A table may leave `jouet` out.
        line = f"jouet {line}"
    for call in CALL.findall(QUOTED.sub("TEXT", line)):
        path, flags, takes_subcommand = [], set(OF_THE_ROOT), True
        for word in call.split():
            if takes_subcommand and re.fullmatch(r"[a-z][a-z-]*", word):
                path.append(word)
                if not (command := KNOWN.get(" ".join(path))):
                    yield word
                    break
                options = commands.options(command)
                flags = {flag for each in options for flag in each.opts + each.secondary_opts}
                takes_subcommand = hasattr(command, "commands")
            else:
                yield from (flag for flag in FLAG.findall(word) if flag not in flags | EVERYWHERE)

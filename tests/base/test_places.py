"""jouet's own folders hold what sessions said, so only their owner may enter them."""

import os

from jouet.base import files
from jouet.base.places import Places
from tests.support.hooks import Session
from tests.support.transcripts import Claude


def open_to_others(*folders):
    return [folder for folder in folders if folder.stat().st_mode & 0o077]


def test_a_folder_is_private_however_it_came_to_be(home, repo, jouet):
    places = Places.of(os.environ)
    Claude(home, cwd=repo.path).prompt("A private request").say("Done.").write()
    jouet("report")
    files.replace(places.data / "some/file", b"")
    assert not open_to_others(places.cache, places.data)

    places.cache.chmod(0o755)
    jouet("--version")
    assert not open_to_others(places.cache)


def test_hooks_make_the_folders_private(repo):
    places, session = Places.of(os.environ), Session(repo, env={"JOUET_HOOKS_WORKER": "0"})
    session.before("ls")
    assert not open_to_others(places.state, places.cache)

    places.state.chmod(0o755)
    session.hook("prompt", prompt="Hello")
    assert not open_to_others(places.state)

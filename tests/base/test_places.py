"""jouet's own folders hold what sessions said, so only their owner may enter them."""

import errno
import os
from unittest import mock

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


def test_a_folder_that_is_linked_elsewhere_keeps_its_mode(tmp_path, jouet):
    cache, shared = Places.of(os.environ).cache, tmp_path / "shared"
    shared.mkdir()
    shared.chmod(0o775)
    cache.parent.mkdir(parents=True, exist_ok=True)
    cache.symlink_to(shared)

    jouet("--help")

    assert shared.stat().st_mode & 0o777 == 0o775


def test_a_read_only_home_is_no_error():
    places = Places.of(os.environ)
    places.cache.mkdir(parents=True)
    places.cache.chmod(0o555)

    with mock.patch("os.chmod", side_effect=OSError(errno.EROFS, "Read-only file system")):
        places.keep_private()

    assert open_to_others(places.cache) and not places.data.exists()

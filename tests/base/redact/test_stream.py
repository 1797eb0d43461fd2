"""A job's output is redacted however it is split into reads."""

import re

import pytest

from jouet.base.redact.stream import MAX_HELD, Stream
from tests.base.redact.test_patterns import SHAPES

KEY, TOKEN = SHAPES["private key"], SHAPES["github"]
OUTPUTS = {
    f"token is {TOKEN} ok\n": "token is <redacted> ok\n",
    f"a\n{KEY}\nb\n": "a\n<redacted>\nb\n",
    f"{SHAPES['encrypted key']}\n": "<redacted>\n",
    "web | " + KEY.replace("\n", "\nweb | ") + "\n": "web | <redacted>\n",
    'DB_PASSWORD_PROD="two words" é': 'DB_PASSWORD_PROD="<redacted>" é',
    "using open sesame now\r": "using <redacted> now\r",
}


@pytest.mark.parametrize("printed", OUTPUTS, ids=range(len(OUTPUTS)))
def test_a_secret_is_redacted_wherever_the_job_pauses(printed):
    data = printed.encode()
    for cut in range(len(data)):
        stream = Stream({"DEPLOY_TOKEN": "open sesame"})
        first = stream.feed(data[:cut]) + stream.pause()
        logged = (first + stream.feed(data[cut:]) + stream.close()).decode()

        # A secret's first letters read as a word, and a quiet job's last word is shown.
        assert re.sub(r"\b(?:g|gh|ghp|o)(?=<redacted>)", "", logged) == OUTPUTS[printed]


@pytest.mark.parametrize("unfinished", [b"ready", b"Compiling 50%", b"tests/a.py ..F.", b"\xff > "])
def test_an_unfinished_line_shows_while_the_job_is_quiet(unfinished):
    stream = Stream({})

    assert stream.feed(unfinished) + stream.pause() == unfinished
    assert stream.feed(b" done\n") == b" done\n"


def test_neither_an_endless_line_nor_a_block_without_an_end_is_held_back():
    stream = Stream({})

    assert len(stream.feed(b"word " * MAX_HELD + TOKEN[:9].encode())) == 5 * MAX_HELD
    assert stream.feed(TOKEN[9:].encode() + b"\n") == b"<redacted>\n"
    assert stream.feed(b"-----BEGIN X-----\none\ntwo\n").endswith(b"two\n")

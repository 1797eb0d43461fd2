import pytest

from jouet.base.errors import Precondition
from jouet.base.records import Record
from jouet.llm.replies import MAX_CHARACTERS, read


class Idea(Record):
    title: str


class Reply(Record):
    ideas: list[Idea]


GOOD = '{"ideas": [{"title": "use ``` and }"}]}'


@pytest.mark.parametrize(
    "text",
    [
        GOOD,
        f"\ufeff```json\r\n{GOOD}\r\n```\r\n",
        f"Here it is, with ${{HOME}} and {{braces}}:\n{GOOD}\nAnything else?",
        f'A draft was {{"ideas": []}}, but: ```{GOOD}```',
        f'Form: {{"ideas": [...]}}\n```json\n{GOOD}\n```\n{{"ideas": []}} would be none.',
        f"{GOOD} Again: {GOOD}",
        f'It ran {{"cmd": ...}}. {GOOD} Its config was {{"debug": true}} or {{}}.',
    ],
)
def test_the_answer_is_found_among_fences_and_prose(text):
    assert read(text, Reply) == Reply([Idea("use ``` and }")])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no JSON object"),
        ("Nothing to propose.", "no JSON object"),
        ('{"ideas": [{"title": 3}]}', r"\$\.ideas\[0\]\.title"),
        ('{"ideas": [{}]}', "missing required field `title`"),
        ('{"idea": []}', "missing required field `ideas`"),
        ('{"ideas": []} or rather {"ideas": 3}', "conflict"),
        (GOOD + ' Otherwise I would have sent {"ideas": []}', "conflict"),
        ('{"ideas": []} ```json\n{"ideas": [...]}\n```', "malformed"),
        ('{"ideas": []} or rather {"ideas": [{"title": "cut', "Unterminated string"),
        (r'{"ideas": [{"title": "\ud800"}]}', "malformed"),
        pytest.param('{"ideas":' + "[" * 250_000, "nested too deeply", id="deep"),
        pytest.param('{"x" ' * 20_000, "more than 100", id="many"),
        pytest.param(" " * MAX_CHARACTERS + GOOD, "longer than", id="long"),
    ],
)
def test_a_malformed_reply_is_refused_with_its_cause(text, cause):
    with pytest.raises(Precondition, match=cause):
        read(text, Reply)

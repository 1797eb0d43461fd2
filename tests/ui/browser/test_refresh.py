"""A region that is refreshed behind what is shown. The test holds its answer back."""

import pytest
from playwright.sync_api import expect

from jouet.ui.app import TEMPLATES

PAGE = """
{% import "parts.html" as parts with context %}
<script src="static/refresh.js" type="module"></script>
{% call parts.region("figures", address) %}
  <p>{{ figure }}</p> <input type="checkbox" name="row" value="a">
{% endcall %}
"""


def answer(route, **context):
    route.fulfill(body=TEMPLATES.from_string(PAGE).render(context), content_type="text/html")


@pytest.fixture
def waiting(browse):
    """A tab that shows the kept figure, and its request for a new one."""
    tab, held = browse(), []
    tab.route("**/kept", lambda route: answer(route, figure="Kept: 1", address="fresh"))
    tab.route("**/fresh", lambda route: held.append(route))
    with tab.expect_request("**/fresh"):
        tab.goto("kept")
    expect(tab.locator("#figures")).to_contain_text("Kept: 1")
    return tab, held[0]


def test_a_refresh_keeps_what_the_reader_ticked_and_focused(waiting):
    tab, request = waiting
    tab.get_by_role("checkbox").check()

    answer(request, figure="Now: 2", address="")

    expect(tab.locator("#figures")).to_have_text("Now: 2")
    expect(tab.get_by_role("checkbox")).to_be_checked()
    expect(tab.get_by_role("checkbox")).to_be_focused()


def test_a_refresh_that_fails_says_so_and_leaves_what_was_shown(waiting):
    tab, request = waiting

    request.abort()

    expect(tab.get_by_role("alert")).to_contain_text("could not be refreshed")
    expect(tab.locator("#figures")).to_contain_text("Kept: 1")

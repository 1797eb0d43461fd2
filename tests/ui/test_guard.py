"""Who the page lets in."""

import pytest

from jouet.ui.access import MAX_FORM_BYTES
from tests.ui.conftest import ORIGIN, PORT, TOKEN, words


def test_the_bare_address_leads_to_the_overview(page):
    assert "No handoffs yet" in words(page.get(""))


@pytest.mark.parametrize("path", ["/", "/overview", "/wrong/overview", "/é/", "/static/page.css"])
def test_nothing_is_served_without_the_token(page, path):
    refused = page.get(ORIGIN + path)

    assert refused.status_code == 403
    assert TOKEN not in refused.text + str(refused.headers)


@pytest.mark.parametrize(
    ("host", "status"),
    [(f"localhost:{PORT}", 200), (f"rebound.invalid:{PORT}", 403), ("127.0.0.1:1", 403), ("", 403)],
)
def test_only_loopback_names_are_answered(page, host, status):
    assert page.get("overview", headers={"Host": host}).status_code == status


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Origin": "null", "Sec-Fetch-Site": "same-site"},
        {"Origin": "http://other.invalid", "Sec-Fetch-Site": "same-origin"},
    ],
)
def test_a_form_from_anywhere_else_is_refused(page, headers):
    del page.headers["Origin"]

    assert page.post("overview/n1/dismiss", headers=headers).status_code == 403


def test_a_huge_form_is_refused(page):
    assert page.post("overview/n1/dismiss", data={"x": "x" * MAX_FORM_BYTES}).status_code == 413


@pytest.mark.parametrize("path", ["overview", "static/page.css", "nowhere", ORIGIN])
def test_every_answer_is_kept_from_caches_frames_and_referrers(page, path):
    headers = page.get(path).headers

    assert headers["Cache-Control"] == "no-store"
    assert headers["Referrer-Policy"] == "no-referrer"
    assert "default-src 'none'" in headers["Content-Security-Policy"]
    assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]
    assert "Set-Cookie" not in headers


def test_a_wrong_setting_is_named(page, repo):
    repo.write({".jouet/config.toml": "not toml"})

    assert "config.toml" in words(page.get("overview"))

import pytest

from tests.support.github import github  # noqa: F401
from tests.support.pitchfork import pitchfork  # noqa: F401


@pytest.fixture
def drift(jouet):
    """What a pickup reports now, as `{code: messages}`."""

    def drift(*args, **options):
        picked = jouet("pickup", "--json", *args, code=None, **options)
        found = {}
        for row in picked.json.get("drift", []):
            found[row["code"]] = " ".join(filter(None, [found.get(row["code"]), row["message"]]))
        assert picked.code == (1 if found else 0), picked.out
        assert picked.json.get("accurate", False) == (not found)
        return found

    return drift

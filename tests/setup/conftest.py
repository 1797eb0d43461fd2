import os
import shutil

import pytest

from tests.support.sandbox import BIN


@pytest.fixture(autouse=True)
def no_agents_on_path(home, tmp_path):
    """Which agents are found must not depend on the machine that runs the tests."""
    tools = tmp_path / "tools"
    tools.mkdir()
    for program in ("git", "sh"):
        (tools / program).symlink_to(shutil.which(program))
    os.environ["PATH"] = os.pathsep.join([str(BIN), str(tools)])

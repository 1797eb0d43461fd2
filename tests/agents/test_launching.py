"""The expected values follow Gemini CLI 0.72.0's source."""

import os

from jouet import agents


def test_gemini_fills_in_variables_and_reads_a_tool_with_arguments():
    entry = {
        "command": "serve",
        "args": ["$UNSET", "${EMPTY:-8080}", "${CITY}"],
        "env": {"HEADER": "Bearer $UNSET"},
        "includeTools": ["find(symbol)", "list"],
    }

    launch = agents.get("gemini").settings(os.environ).launch(entry, {"EMPTY": "", "CITY": "Oslo"})

    assert launch.argv == ["serve", "$UNSET", "8080", "Oslo"]
    assert launch.env == {"HEADER": "Bearer "}
    assert launch.only == ["find", "list"]

"""Rules written in Lua. `sandbox` and `child` know nothing of rules, and `api` is what one sees."""

from jouet.rules.script.child import Allowance
from jouet.rules.script.running import Answer, check, run

__all__ = ["Allowance", "Answer", "check", "run"]

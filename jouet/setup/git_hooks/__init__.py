"""This package adds jouet to a repository's git hooks, and takes it out again.

`site` finds where git looks for hooks. `scripts` adds to the hooks there and `aside` makes room
where it can't. With lefthook or pre-commit, `managers` edits their settings through `yamltext`.
"""

from jouet.setup.git_hooks.planning import Status, examine, plan_install, plan_uninstall

__all__ = ["Status", "examine", "plan_install", "plan_uninstall"]

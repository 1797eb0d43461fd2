"""This package stops or steers a tool call before it runs.

`reading` turns files into rules, `library` decides which are in force, and `judge` applies them.
`in_force` is what a hook asks. It runs on every tool call, with `judge`, `matcher`, `cache`,
`trust_location` and `rule`, so those import nothing heavy.
"""

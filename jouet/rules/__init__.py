"""This package stops or steers a tool call before it runs.

`reading` turns files into rules, `library` decides which are in force, and `judge` applies them.
`notices.current` tells which rules need the person's attention.
`judge`, `matcher`, `cache`, `identity` and `rule` run on every tool call, so they import nothing
heavy.
"""

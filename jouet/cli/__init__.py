"""The command line: one module for each command, which parses, calls a feature and shows.

`app` lists the commands, `output` prints, and `failures` turns an exception into an exit code.
"""

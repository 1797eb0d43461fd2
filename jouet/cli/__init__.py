"""This package is the command line: each command parses, calls a feature and shows the result.

`app` lists the commands, `output` prints, and `failures` turns an exception into an exit code.
"""

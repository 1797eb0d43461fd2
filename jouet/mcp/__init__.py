"""The door for agents: a server that speaks MCP on standard input and output.

A tool takes its arguments, calls one function and returns text. None pushes or posts.
"""

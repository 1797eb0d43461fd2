"""This package is the context proxy: a loopback server between an agent and its model's API.

`server` decides who may call, and `relay` forwards one call. `anthropic` and `openai` know the two
formats, and `conversations` remembers what was cleared. No credential or message is stored.
"""

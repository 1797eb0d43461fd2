"""This package runs the slow work that hooks and commands start and don't wait for.

To add a background task, write its function and add a row to `TASKS` in `tasks.py`.
"""

"""This package runs commands that outlive a session, and waits for things to finish.

`control` starts and stops a job, `supervisor` runs it, and `store` keeps its record and log.
`daemons` asks pitchfork. `waits` polls, also for `wait_for_ci` and `wait_for_network`.
"""

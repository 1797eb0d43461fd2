"""This package runs commands that outlive a session, and waits for things to finish.

`record` is the data and `store` reads it. `control` starts and stops a job, which `supervisor`
runs, in a process `group`, into a `log`. `daemons` asks pitchfork. `waits`, `network` and `ci` hold
the things to wait for, and `polling` the loop that they share.
"""

-- Say how many files are uncommitted here.
--
-- The first comment is what `jouet routine list` shows. What a routine returns is printed.
-- It has jouet.args, print, checkout, pr_status, run, start_job, jobs, stop_job, json and fail,
-- and jouet.wait_job, wait_pid, wait_port, wait_http, wait_ci and wait_daemon.
local here = jouet.checkout()
return #here.uncommitted .. " uncommitted on " .. (here.branch or "a detached HEAD")

import os
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import psutil
import pytest

from jouet.base.caller import Caller
from jouet.jobs import control, store
from jouet.store.checkout import Checkout
from tests.support.hooks import eventually
from tests.support.readonly import read_only
from tests.support.sandbox import BIN, run

SECRET = "ghp_" + "a1B2c3D4e5F6" * 3


def alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def first_line(job):
    return eventually(Path(job["log"]).read_text).splitlines()[0]


def lose(job):
    os.kill(job["supervisor_pid"], signal.SIGKILL)
    eventually(lambda: not store.supervised(Path(job["log"]).parent))


def test_a_failed_job_keeps_its_status_and_shows_its_last_lines(jouet, start):
    job = start("seq 30; echo broke >&2; exit 3", "--name", "build")

    waited = jouet("wait", "job", "build", code=1).out.splitlines()

    assert waited[0].startswith("[11 earlier lines left out; the log is ")
    assert waited[-2:] == ["broke", f"Job {job['id']} (build): exited 3."]
    assert jouet("job", "ls").out.split("\t")[:3] == [job["id"], "build", "exited 3"]
    assert jouet("job", "stop", "build", "--json").json["job"]["state"] == "exited"


def test_a_job_gets_the_folder_the_environment_and_its_own_flags(repo, jouet):
    repo.write({"src/msgspec.py": "raise SystemExit"})
    argv = ["sh", "-c", 'echo "${PWD##*/} $WORD $0"; cat', "--json"]
    jouet("job", "start", "--name", "a", "--", *argv, cwd=repo / "src", env={"WORD": "hi"})

    assert jouet("wait", "job", "a", "--json").json["job"]["exit_code"] == 0
    assert jouet("job", "logs", "a").out == "src hi --json\n"


def test_a_job_survives_the_death_of_the_agents_process_group(repo, jouet, start):
    script = "jouet job start --name dev -- sleep 600 && kill -KILL 0"
    subprocess.run(["sh", "-c", script], cwd=repo, start_new_session=True, capture_output=True)

    [job] = jouet("job", "ls", "--json").json["jobs"]
    assert job["state"] == "running"
    assert os.getsid(job["pid"]) == job["supervisor_pid"]
    assert psutil.Process() not in psutil.Process(job["pid"]).parents()
    assert "still running" in jouet("wait", "job", "dev", "--timeout", "50ms", code=124).err
    assert jouet("job", "stop", "dev", "--json").json["job"]["exit_code"] == 128 + signal.SIGTERM
    jouet("wait", "job", "dev", code=1)


def test_stopping_kills_a_grandchild_that_ignores_term(jouet, start):
    job = start("""sh -c 'trap "" TERM; echo $$; exec sleep 600' & wait""")
    grandchild = int(first_line(job))

    assert jouet("job", "stop", job["id"]).out == f"Job {job['id']}: stopped.\n"
    assert not alive(grandchild)


def test_what_a_command_leaves_behind_is_stopped_and_the_log_says_so(jouet, start):
    job = start("sleep 600 & echo $!")

    jouet("wait", "job", job["id"])

    assert not alive(int(first_line(job)))
    assert "left behind" in jouet("job", "logs", job["id"]).out


def test_a_job_whose_supervisor_was_killed_is_lost_and_can_still_be_stopped(jouet, start):
    job = start("exec sleep 600")
    lose(job)

    assert jouet("wait", "job", job["id"], "--json", code=1).json["job"]["state"] == "lost"
    assert jouet("job", "stop", job["id"], "--json").json["job"]["state"] == "stopped"
    assert not alive(job["pid"])


def test_a_process_that_started_at_another_time_than_the_job_is_not_signalled(jouet, start):
    job = start("exec sleep 600")
    lose(job)
    record = Path(job["log"]).with_name("job.json")
    original = record.read_text()
    record.write_text(original.replace(job["started_at"], "2020-01-01T00:00:00Z"))

    assert jouet("job", "stop", job["id"], "--json").json["job"]["state"] == "lost"
    assert alive(job["pid"])
    record.write_text(original)


@pytest.mark.parametrize(
    ("command", "said"),
    [("no-such", "no-such: No such file"), ("./README.md", "Permission"), ("a && b", "sh -c")],
)
def test_a_command_that_cannot_start_is_an_error_and_no_job(jouet, command, said):
    assert said in jouet("job", "start", "--", command, code=4).err
    assert jouet("job", "ls").out == "No jobs.\n"


def test_bad_names_are_refused(jouet):
    jouet("job", "start", "--name", "../up", "--", "true", code=2)
    jouet("job", "logs", "../up", code=3)


def test_only_one_of_several_starts_gets_a_name(jouet):
    def take_name(_):
        return jouet("job", "start", "--name", "dev", "--", "sleep", "600", code=None).code

    with ThreadPoolExecutor() as pool:
        codes = sorted(pool.map(take_name, range(4)))
    jouet("job", "stop", "dev")

    assert codes == [0, 4, 4, 4]
    jouet("job", "start", "--name", "dev", "--", "true")
    jouet("wait", "job", "dev")


def test_a_name_belongs_to_its_worktree_and_an_id_to_the_repository(repo, jouet, start):
    feature = repo.add_worktree("feature")
    job = start("exec sleep 600", "--name", "dev", cwd=feature)

    jouet("job", "stop", "dev", code=3)
    assert jouet("job", "ls", "--json").json == {}
    assert jouet("job", "ls", "--all").out.endswith(f"\t{feature.path}\n")
    assert "stopped" in jouet("job", "stop", job["id"]).out


def test_the_command_and_the_log_are_stored_without_secrets_and_in_private(jouet, start):
    job = start(f"echo {SECRET}")
    jouet("wait", "job", job["id"])
    folder = Path(job["log"]).parent

    assert SECRET not in (folder / "job.json").read_text()
    assert first_line(job) == "<redacted>"
    assert folder.stat().st_mode & 0o077 == 0


def test_logs_say_what_was_cut_and_carry_no_terminal_escapes(jouet, start):
    flood = f"head -c {2 * store.PART_BYTES + 5} /dev/zero | tr '\\0' x"
    job = start(rf"echo first; {flood}; printf '\n\033[31mred\033]0;title\377\r\n'")
    jouet("wait", "job", job["id"])

    note, long, last = jouet("job", "logs", job["id"], "-n", "9" * 30).out.splitlines()

    assert note.startswith("[the first 8 MiB are no longer kept; 1 long line cut;")
    assert (len(long), last) == (store.MAX_LINE, "red\\x1b]0;title\ufffd")
    assert sorted(path.name for path in Path(job["log"]).parent.glob("log*")) == ["log", "log.2"]


def test_a_job_that_fills_the_disk_still_records_its_end(repo):
    read_only(repo.git_dir)  # Skips where there are no mount namespaces.
    script = """
        mkdir .git/jouet && mount -t tmpfs -o size=64k none .git/jouet || exit
        jouet job start --name big -- sh -c 'seq 100000; exit 7' >/dev/null
        jouet wait job big --json
    """
    done = run("unshare", "--map-root-user", "--mount", "sh", "-c", script, cwd=repo, code=1)

    assert done.json["job"]["exit_code"] == 7
    assert done.json["job"]["unlogged_bytes"] > 0


def test_a_sandbox_can_read_jobs_and_is_told_why_it_cannot_start_or_stop_one(repo, start):
    unshare, *options = read_only(repo.git_dir)
    sandboxed = [unshare, "--pid", "--fork", *options, BIN / "jouet", "job"]
    assert "read-only" in run(*sandboxed, "start", "--", "true", cwd=repo, code=4).err
    job = start("exec sleep 600")

    assert "\trunning\t" in run(*sandboxed, "ls", cwd=repo).out
    refusal = run(*sandboxed, "start", "--", "true", cwd=repo, code=4).err
    assert "in a sandbox" in refusal and "MCP" not in refusal
    assert "in a sandbox" in run(*sandboxed, "stop", job["id"], cwd=repo, code=4).err


def test_old_and_surplus_jobs_are_forgotten_but_never_a_running_one(repo, jouet, start):
    running, ended = start("exec sleep 600"), start("true")
    jouet("wait", "job", ended["id"])
    folder = Path(ended["log"]).parent
    for number in range(control.KEPT_JOBS + 5):
        shutil.copytree(folder, folder.with_name(f"copy{number}"))
    (folder / "job.json").write_text("{damaged")

    jouet("wait", "job", start("true")["id"])
    assert len(jouet("job", "ls", "--json").json["jobs"]) == control.KEPT_JOBS + 2

    now = Checkout.of(Caller(repo.path, os.environ, os.getpid())).now()
    then = (now + control.KEPT_FOR + timedelta(hours=1)).timestamp()
    later = Checkout.of(Caller(repo.path, os.environ, os.getpid(), lambda: then))
    newest = control.start(later, ["true"])
    assert [job.id for job in store.of_worktree(later)] == [running["id"], newest.id]

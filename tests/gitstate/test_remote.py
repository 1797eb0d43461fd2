import shutil

import psutil
import pytest

import gitstate
from tests.gitstate.replicas import Replica, sync_all
from tests.gitstate.stories import REF, as_git_reads
from tests.support.repos import Repo
from tests.support.servers import hanging, over_http, over_path, over_ssh


def script(path, body):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


@pytest.mark.parametrize("serve", [over_path, over_http, over_ssh])
def test_records_snapshots_and_compactions_cross_every_transport(serve, laptop, desktop, hub):
    with serve(hub) as url:
        laptop.put(a="1", b="1").save("work")
        laptop.sync(url)
        desktop.sync(url)
        desktop.put(a=None).publish(url)
        laptop.sync(url)
    assert (laptop.records, desktop.saved) == ({"b": "1"}, {"work"})


@pytest.mark.parametrize("url", ["--upload-pack=true", "ext::true", "", "a\nb"])
def test_a_url_that_is_a_command_or_nothing_is_refused(url, laptop):
    with pytest.raises(gitstate.GitStateError, match="is not the URL or name"):
        laptop.reaching(url)


@pytest.mark.parametrize("prompts", [False, True])
@pytest.mark.parametrize("scheme", ["http", "ssh"])
def test_a_hanging_remote_is_given_up_and_leaves_no_process(scheme, prompts, laptop):
    if scheme == "ssh" and not shutil.which("ssh"):
        pytest.skip("needs ssh")
    laptop.repo.git("config", "core.sshCommand", "ssh -F /dev/null")
    with hanging() as address:
        remote = laptop.reaching(f"{scheme}://{address}/x", timeout=0.3, prompts=prompts)
        with pytest.raises(gitstate.Unreachable, match=r"did not answer within 0\.3 s"):
            remote.refs()
        folders = [process.info["cwd"] for process in psutil.process_iter(["cwd"])]
        assert str(laptop.repo.path) not in folders


def test_a_password_is_asked_for_only_when_prompts_are_allowed(laptop, hub, tmp_path):
    asked = tmp_path / "asked"
    askpass = script(tmp_path / "askpass", f"touch {asked}; echo word")
    laptop.repo.git("config", "core.askPass", askpass)
    with over_http(hub, login="word:word") as url:
        with pytest.raises(gitstate.Unreachable, match=r"read Username|get password"):
            laptop.reaching(url).refs()
        assert not asked.exists()
        assert laptop.reaching(url, prompts=True).refs() == {}


def test_a_wrong_password_is_not_repeated(laptop, hub):
    with over_http(hub, login="me:right") as url, pytest.raises(gitstate.Unreachable) as caught:
        laptop.sync(url.replace("//", "//me:mistaken@"))
    assert "Authentication failed" in str(caught.value)
    assert "mistaken" not in str(caught.value)


def test_a_remote_that_declines_says_why_and_gets_it_all_later(laptop, hub):
    hook = script(hub / "hooks/pre-receive", "echo closed today >&2; exit 1")
    with pytest.raises(gitstate.Unreachable, match="closed today"):
        laptop.put(a="1").sync()
    hook.unlink()
    laptop.sync()
    assert as_git_reads(hub) == {"a": "1"}


def test_a_lock_left_on_the_remote_is_reported_and_not_waited_out(laptop, hub, monkeypatch):
    monkeypatch.setattr("gitstate.transport.rounds.LONGEST_PAUSE_SECONDS", 0)
    hub.write({f"{REF}.lock": ""})
    with pytest.raises(gitstate.Unreachable, match=r"stale \.lock file under refs/app"):
        laptop.put(a="1").sync()


def test_different_hash_functions_are_named(laptop, hub, tmp_path):
    modern = Replica(Repo.init(tmp_path / "modern", "--object-format=sha256"), hub).put(a="1")
    for _ in ("empty", "filled"):
        with pytest.raises(gitstate.GitStateError, match=r"by SHA-256 and .* by SHA-1"):
            modern.sync()
        laptop.put(b="1").sync()


def test_the_projects_settings_hooks_and_refs_play_no_part(repo, desktop, hub, tmp_path):
    repo.git("tag", "-a", "-m", "v1", "v1")
    repo.git("remote", "add", "--mirror=push", "origin", hub.path)
    repo.git("config", "remote.origin.fetch", "+refs/*:refs/remotes/origin/*")
    repo.git("config", "remote.origin.partialCloneFilter", "blob:none")
    hub.git("config", "uploadpack.allowFilter", "true")
    for name in ("push.followTags", "fetch.prune", "fetch.pruneTags", "remote.origin.promisor"):
        repo.git("config", name, "true")
    project = Replica(repo, "origin").put(a="1")
    for name in ("pre-push", "reference-transaction"):
        script(repo.git_dir / "hooks" / name, f"touch {tmp_path}/ran; exit 1")

    sync_all(desktop.put(b="1"), project)

    assert project.records == as_git_reads(hub) == {"a": "1", "b": "1"}
    assert hub.git("for-each-ref", "--format=%(refname)") == REF
    assert (
        repo.git("for-each-ref", "--format=%(refname:short)", "refs/tags", "refs/remotes") == "v1"
    )
    assert not (repo.git_dir / "FETCH_HEAD").exists()
    assert not (tmp_path / "ran").exists()


def test_a_remote_is_read_where_it_is_pushed_to(repo, desktop, hub, tmp_path):
    upstream = Repo.init(tmp_path / "upstream.git", "--bare")
    repo.git("remote", "add", "origin", upstream.path)
    repo.git("remote", "set-url", "--push", "origin", hub.path)
    project = Replica(repo, "origin")

    sync_all(project.put(a="1"), desktop.put(b="1"))
    project.put(c="1").sync()

    assert project.records == as_git_reads(hub) == {"a": "1", "b": "1", "c": "1"}
    assert upstream.git("for-each-ref") == ""

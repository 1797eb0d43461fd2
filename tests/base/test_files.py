import socket
import subprocess
import sys


def test_standard_input_may_be_a_socket_as_node_makes_it(repo, jouet):
    exported = jouet("state", "export").out
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.sendall(exported.encode())
        ours.shutdown(socket.SHUT_WR)

        command = [sys.executable, "-m", "jouet", "state", "import", "-"]
        done = subprocess.run(command, stdin=theirs, cwd=repo.path, capture_output=True, text=True)

    assert (done.stderr, done.stdout) == ("", "Added 0 records and 0 snapshots.\n")

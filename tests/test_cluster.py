"""Scans on a real Dask scheduler with two workers, all on 127.0.0.1."""

import os
import shutil
import subprocess
import sys
import threading
from contextlib import ExitStack, suppress

import psutil
import pytest

from castlist import Project, _cluster, errors
from projects import remux


@pytest.fixture(scope="module")
def client():
    with ExitStack() as stack:
        yield _cluster.connect("local", 2, stack)


@pytest.fixture(scope="module")
def films(demo, tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    remux(demo.flat, folder / "a.mp4", loops=2)
    shutil.copy(demo.film, folder / "b.sbs.mp4")
    remux(demo.flat, folder / "c.mkv", "-t", "4")
    return folder


@pytest.fixture(scope="module")
def serial(demo, films, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("serial") / "p.castlist")
    project.scan(films, portraits=demo.portraits)
    return project.faces()


def test_a_local_cluster_listens_on_loopback_only(client):
    assert len(client.nthreads()) == 2
    processes = [psutil.Process(), *map(psutil.Process, client.run(os.getpid).values())]
    sockets = [socket for process in processes for socket in process.net_connections()]
    assert {socket.laddr.ip for socket in sockets if socket.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


def test_the_command_equals_a_serial_scan_and_a_corrupt_film_fails_alone(
    client, demo, films, serial, tmp_path
):
    # Its index is whole, so that it fails only on the worker.
    corrupt = remux(demo.flat, tmp_path / "corrupt.mp4", "-movflags", "+faststart")
    data = corrupt.read_bytes()
    corrupt.write_bytes(data[: data.index(b"mdat") + 4].ljust(len(data), b"\0"))
    project = tmp_path / "p.castlist"
    options = ["--project", project, "--portraits", demo.portraits, "--cluster", client.scheduler.address]
    command = [sys.executable, "-m", "castlist", "scan", films, corrupt, *options]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1 and "corrupt.mp4" in done.stderr and "1 of 4" in done.stderr
    assert Project(project).faces() == serial


def test_a_worker_killed_in_mid_film_is_retried(client, demo, films, serial, tmp_path):
    workers, killed, over = list(map(psutil.Process, client.run(os.getpid).values())), [], threading.Event()

    def kill_the_first_that_decodes():
        while not killed and not over.wait(0.02):
            for worker in workers:
                with suppress(psutil.Error):
                    if any("a.mp4" in " ".join(child.cmdline()) for child in worker.children()):
                        worker.kill()
                        killed.append(worker)

    threading.Thread(target=kill_the_first_that_decodes).start()
    project = Project(tmp_path / "p.castlist")
    try:
        project.scan(films, portraits=demo.portraits, cluster=client)
    finally:
        over.set()
    assert killed and project.faces() == serial


def test_local_starts_and_stops_its_own_workers(films, tmp_path):
    command = [sys.executable, "-m", "castlist", "scan", films / "c.mkv", "--cluster", "local"]
    command.append("--faces-only")
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert Project(tmp_path / "project.castlist").films()["complete"] == [True]


def test_a_bad_address_is_one_line(films, tmp_path):
    with pytest.raises(errors.ClusterError, match="cannot reach"):
        Project(tmp_path / "p.castlist").scan(films, cluster="nonsense://127.0.0.1")

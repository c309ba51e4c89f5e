"""Downloading the models, from a stand-in for the hub."""

import os
import re
import socket
import socketserver
import threading

import pytest

from model_hub import serving
from scanning import encode, stored

YUNET, SFACE = "face_detection_yunet_2023mar.onnx", "face_recognition_sface_2021dec_int8bq.onnx"
YOLOX = "yolox_nano.onnx"


@pytest.fixture(scope="module")
def still(demo, tmp_path_factory):
    """A film of one frame, with two faces."""
    frame = f"select='eq(n,{demo.cuts[1] + 10})'"
    return encode(demo.flat, tmp_path_factory.mktemp("still") / "still.mp4", "-vf", frame, "-frames:v", "1")


@pytest.fixture
def hub(models, tmp_path):
    with serving(models, tmp_path / "cache") as server:
        yield server


@pytest.fixture
def scan(castlist, hub, still, tmp_path):
    """Scans into a new project with the neural engine; `run` is `castlist` or `castlist.fails`."""
    projects = (tmp_path / f"{number}.castlist" for number in range(9))
    return lambda run=castlist, **env: run(
        "scan", still, "--project", next(projects), "--engine", "neural", env=hub.env | env
    )


def asked_for(hub, name):
    return [path for path in hub.asked if path.endswith(name)]


def test_the_models_are_downloaded_once_and_again_if_damaged(hub, scan, tmp_path):
    scan()
    assert re.fullmatch(
        rf"/opencv/face_recognition_sface/resolve/[0-9a-f]{{40}}/{SFACE}", asked_for(hub, SFACE)[0]
    )
    hub.asked.clear()
    (tmp_path / "cache" / YUNET).write_bytes(b"damaged")
    scan()
    assert asked_for(hub, YUNET) and not asked_for(hub, SFACE)
    assert len(stored(tmp_path / "1.castlist").vectors[0]) == 128


@pytest.mark.skipif(os.name == "nt", reason="it has no umask")
def test_the_cache_is_as_readable_as_any_new_file(scan, tmp_path):
    scan()
    (tmp_path / "new").touch()
    assert (tmp_path / "cache" / YUNET).stat().st_mode == (tmp_path / "new").stat().st_mode


def test_a_download_with_the_wrong_hash_is_not_kept(castlist, hub, scan, tmp_path):
    hub.files[YUNET] = b"<html>Sign in to this network</html>"
    assert "wrong hash" in scan(castlist.fails)
    assert not (tmp_path / "cache" / YUNET).exists()


def test_a_busy_hub_and_a_broken_connection_are_tried_again(hub, scan, tmp_path):
    faults = {YUNET: iter([429, 503]), SFACE: iter([None, "cut"])}
    hub.fault = lambda path: next(faults.get(path.rpartition("/")[2], iter([])), None)
    scan()
    assert [len(asked_for(hub, name)) for name in (YUNET, SFACE)] == [4, 4]
    assert len(stored(tmp_path / "0.castlist").vectors[0]) == 128


def test_a_mirror_without_the_revision_gives_its_main_branch(hub, scan):
    hub.fault = lambda path: 404 if re.search("[0-9a-f]{40}", path) else None
    scan()
    assert f"/opencv/face_recognition_sface/resolve/main/{SFACE}" in hub.asked


def test_offline_mode_asks_for_nothing_and_uses_the_cache(castlist, hub, scan):
    assert "HF_HUB_OFFLINE" in scan(castlist.fails, HF_HUB_OFFLINE="1") and not hub.asked
    scan()
    hub.asked.clear()
    scan(HF_HUB_OFFLINE="true")
    assert not hub.asked


def test_a_slow_failure_of_the_person_detector_holds_up_one_scan(hub, scan):
    faults = iter([503] * 3)
    hub.fault = lambda path: next(faults, None) if path.endswith(YOLOX) else None
    scan()
    assert asked_for(hub, YOLOX)
    hub.asked.clear()
    assert YOLOX in scan().stderr and not hub.asked


@pytest.mark.parametrize(
    ("variables", "proxied"),
    [
        ({"http_proxy": "{}"}, True),
        ({"ALL_PROXY": "{}"}, True),
        ({"HTTPS_PROXY": "{}"}, False),
        ({"HTTP_PROXY": "{}", "no_proxy": "example.org, 127.0.0.1:80"}, False),
    ],
)
def test_the_proxy_is_chosen_as_curl_chooses_it(hub, scan, variables, proxied):
    scan(**{name: value.format(hub.url) for name, value in variables.items()})
    # A proxy is asked for the whole address.
    assert {path.startswith("http://") for path in hub.asked} == {proxied}


def test_a_socks_proxy_is_used(hub, scan):
    tunnels = []

    class Socks(socketserver.StreamRequestHandler):
        """Takes a request for an IPv4 address, and joins it to the hub."""

        def handle(self):
            self.rfile.read(self.rfile.read(2)[1])
            self.wfile.write(b"\5\0")
            tunnels.append(self.rfile.read(10))
            self.wfile.write(b"\5\0\0\1" + bytes(6))
            with socket.create_connection(hub.server_address) as onward:
                onward.sendall(b"".join(iter(self.rfile.readline, b"\r\n")) + b"\r\n")
                self.wfile.writelines(iter(lambda: onward.recv(1 << 16), b""))

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Socks) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.02], daemon=True).start()
        scan(ALL_PROXY=f"socks5://127.0.0.1:{proxy.server_address[1]}")
        proxy.shutdown()
    assert len(tunnels) == len(hub.asked) > 0


def test_without_the_hub_only_a_new_project_turns_classic(castlist, hub, scan, still, tmp_path):
    hub.files.clear()
    done = castlist("scan", still, "--project", tmp_path / "new.castlist", env=hub.env)
    assert (done.stdout + done.stderr).count("classic") >= 2 and "--models" in done.stdout + done.stderr
    assert len(stored(tmp_path / "new.castlist").vectors[0]) == 41 * 31
    assert "cannot download" in scan(castlist.fails)

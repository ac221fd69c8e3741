import hashlib
import io
import socket
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import cv2
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from skpose.datasets import _pointing04, fetch_pointing04


def make_archive(extra=None):
    frame = np.zeros((288, 384, 3), np.uint8)
    frame[80:120, 180:220, 2] = 255
    jpeg = cv2.imencode(".jpg", frame)[1].tobytes()
    files = {"top/Front/personne01146+0+0.jpg": jpeg, **(extra or {})}
    for stem in ("Personne02/personne02101-60-90", "Personne01/personne01248+0+30"):
        files[f"top/{stem}.jpg"] = jpeg
        files[f"top/{stem}.txt"] = b"name\r\n\r\nFace\r\n200\r\n100\r\n40\r\n20\r\n"
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


@pytest.fixture
def serve(monkeypatch):
    """Serve an archive on loopback in place of the real one; return the requests."""
    served, requests = {}, []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_response(200)
            self.send_header("Content-Length", str(len(served["archive"])))
            self.end_headers()
            self.wfile.write(served["archive"][: served["cut"]])

        def log_message(self, *args):
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    monkeypatch.setattr(
        _pointing04, "_URL", f"http://127.0.0.1:{server.server_port}/a.tgz"
    )

    def start(archive, cut=None):
        served.update(archive=archive, cut=cut)
        monkeypatch.setattr(_pointing04, "_SHA256", hashlib.sha256(archive).hexdigest())
        return requests

    yield start
    server.shutdown()
    server.server_close()


def test_downloads_once(serve, tmp_path):
    requests = serve(make_archive())
    fetch_pointing04(data_home=tmp_path)
    data = fetch_pointing04(data_home=tmp_path, crop=False)
    assert len(requests) == 1
    assert [path.name for path in tmp_path.iterdir()] == ["pointing04"]
    assert_array_equal(data.angles, [[30, 0], [-90, -60]])
    assert_array_equal(
        [data.subjects, data.series, data.target], [[1, 2], [2, 1], [1, 0]]
    )
    assert_array_equal(data.boxes[0], [180, 90, 40, 20])
    assert data.images[0, 100, 200].argmax() == 0


def test_crops_are_centred_squares_of_the_longer_side(serve, tmp_path):
    serve(make_archive())
    crop = fetch_pointing04(data_home=tmp_path, size=(80, 80), scale=2).images[0]
    assert_array_equal(cv2.boundingRect((crop > 42).astype(np.uint8)), [20, 20, 40, 40])


@pytest.mark.parametrize(
    "fault",
    ["cut off", "checksum", "interrupt", "escape"],
)
def test_a_failed_download_leaves_nothing(serve, tmp_path, monkeypatch, fault):
    def interrupt(tar, path, **options):
        (path / "top").mkdir(parents=True)
        raise KeyboardInterrupt

    extra = {"../../../escaped": b""} if fault == "escape" else None
    serve(make_archive(extra), cut=500 if fault == "cut off" else None)
    with monkeypatch.context() as patch:
        if fault == "checksum":
            patch.setattr(_pointing04, "_SHA256", "0" * 64)
        if fault == "interrupt":
            patch.setattr(tarfile.TarFile, "extractall", interrupt)
        expected = {"interrupt": KeyboardInterrupt, "escape": tarfile.TarError}
        with pytest.raises(expected.get(fault, OSError)):
            fetch_pointing04(data_home=tmp_path / "home")
    assert [path.name for path in tmp_path.rglob("*")] == ["home"]
    serve(make_archive())
    assert len(fetch_pointing04(data_home=tmp_path / "home").images) == 2


def test_a_stalled_download_times_out(tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/archive.tar.gz"
        monkeypatch.setattr(_pointing04, "_URL", url)
        monkeypatch.setattr(_pointing04, "_TIMEOUT", 0.2)
        with pytest.raises(OSError, match="timed out"):
            fetch_pointing04(data_home=tmp_path)


def test_missing_without_download(tmp_path, monkeypatch):
    monkeypatch.setenv("SKPOSE_DATA", str(tmp_path))
    with pytest.raises(FileNotFoundError, match=tmp_path.name):
        fetch_pointing04(download_if_missing=False)
    assert not list(tmp_path.iterdir())


def test_the_real_database(pointing):
    assert pointing.images.shape == (2790, 128, 128)
    assert_array_equal(np.bincount(pointing.target), [30] * 93)
    assert_array_equal(np.bincount(pointing.subjects)[1:], [186] * 15)

"""A real RTSP server on loopback, and a camera that publishes numbered pictures to it."""

import json
import subprocess
import threading
import time
from contextlib import contextmanager
from urllib.parse import quote

import av

from conda_programs import conda_bin
from free_ports import free_port
from gateway_server import eventually
from numbered_pictures import numbered

FPS = 10
LEAST_LOST_IN_A_CUT = 5
PASSWORD = "s3cret@Word"


@contextmanager
def rtsp_server(folder, tls=None):
    """Yields a stream's address, with the password that it needs. `tls` is a certificate and its key."""
    address = f"127.0.0.1:{free_port()}"
    user = {"user": "crawler", "pass": PASSWORD, "permissions": [{"action": "publish"}, {"action": "read"}]}
    settings = {
        "rtspAddress": address,
        "rtspTransports": ["tcp"],
        "authInternalUsers": [user],
        "paths": {"all_others": {}},
        **dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False),
    }
    if tls:
        settings |= {"rtspEncryption": "strict", "rtspsAddress": address}
        settings |= {"rtspServerCert": str(tls[0]), "rtspServerKey": str(tls[1])}
    (file := folder / "mediamtx.yml").write_text(json.dumps(settings))
    with (log := folder / "mediamtx.log").open("w") as output:
        server = subprocess.Popen([conda_bin("mediamtx") / "mediamtx", file], stdout=output, cwd=folder)
    try:
        eventually(lambda: address in log.read_text() or server.poll() is not None)
        assert server.poll() is None, log.read_text()
        yield f"{'rtsps' if tls else 'rtsp'}://crawler:{quote(PASSWORD)}@{address}/front"
    finally:
        server.kill()
        server.wait()


class Camera:
    """It numbers its pictures by the clock, so that it counts on while it is cut."""

    def __init__(self, address):
        self._address, self._start = address, time.monotonic()
        self._thread, self._cut = None, threading.Event()
        self._may_resume_at = 0
        self.to_drop = 0
        """So many pictures are left out, while the connection stays up."""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.cut()

    def connect(self, size=(320, 240), codec="libx264"):
        self._cut.clear()
        link = {"rtsp_transport": "tcp", "tls_verify": "0"}  # The server is the test's own.
        container = av.open(self._address, "w", format="rtsp", options=link)
        jpeg = codec == "mjpeg"
        options = (
            {"huffman": "default", "force_duplicated_matrix": "1"}
            if jpeg
            else {"x264-params": "bframes=2:rc-lookahead=0:scenecut=0"}
        )
        stream = container.add_stream(codec, FPS, {"g": str(FPS), "threads": "1", **options})
        stream.cctx.width, stream.cctx.height = size
        stream.cctx.pix_fmt, stream.cctx.bit_rate = "yuvj420p" if jpeg else "yuv420p", 1_000_000
        container.start_encoding()
        self._thread = threading.Thread(target=self._publish, args=(container, stream, size))
        self._thread.start()

    def cut(self):
        self._cut.set()
        if self._thread:
            self._thread.join()

    def _publish(self, container, stream, size):
        first = number = max(int((time.monotonic() - self._start) * FPS), self._may_resume_at)
        with container:
            while not self._cut.wait(self._start + number / FPS - time.monotonic()):
                if self.to_drop:
                    self.to_drop -= 1
                else:
                    frame = numbered(number, size)
                    frame.pts = number - first
                    container.mux(stream.encode(frame))
                number += 1
        # Or a quick reconnection could lose no picture at all.
        self._may_resume_at = number + LEAST_LOST_IN_A_CUT

import json
import os
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest

from gateway_server import creation, eventually, state
from pipesight import ApiError, Client
from pipesight.v1.inspection_service_pb2 import UploadVideoRequest


@pytest.fixture
def upload(server, token):
    name = server.call(token, "CreateInspection", creation(b"0123456789")).name

    def send(offset, data):
        try:
            inspection = server.call(
                token, "UploadVideo", UploadVideoRequest(name=name, offset=offset, data=data)
            )
        except ApiError as error:
            return error.reason
        return inspection.upload.received_bytes

    send.name = name
    return send


def test_chunks_must_continue_from_the_offset(upload, client):
    assert upload(0, b"0123") == 4
    assert [upload(0, b"0123"), upload(5, b"5"), upload(-1, b"5")] == ["OFFSET_MISMATCH"] * 3
    assert upload(4, b"456789!") == "REQUEST_INVALID"
    assert client.get(upload.name).upload.received_bytes == 4
    assert upload(4, b"456789") == 10
    assert upload(10, b"") == "WRONG_STATE"


def test_of_racing_copies_of_a_chunk_one_is_kept(upload):
    with ThreadPoolExecutor(6) as pool:
        outcomes = list(pool.map(lambda _: upload(0, b"01"), range(6)))
    assert sorted(outcomes, key=str) == [2, *["OFFSET_MISMATCH"] * 5]


def test_bytes_with_the_wrong_hash_are_dropped_and_can_be_sent_again(upload, client):
    assert upload(0, b"012345678X") == "HASH_MISMATCH"
    inspection = client.get(upload.name)
    assert (state(inspection), inspection.upload.received_bytes) == ("UPLOADING", 0)
    assert upload(0, b"0123456789") == 10


def test_a_cancelled_upload_leaves_no_bytes(upload, client, server):
    upload(0, b"0123")
    client.cancel(upload.name)
    assert upload(4, b"4") == "WRONG_STATE"
    assert not server.files_of(upload.name).exists()
    with pytest.raises(ApiError, match="has no video"):
        client.reanalyze(upload.name)


def test_a_broken_put_keeps_what_arrived(server, token, client):
    content = os.urandom(3_000_000)
    name = server.call(token, "CreateInspection", creation(content)).name
    with closing(server.connection()) as connection:
        headers = {"authorization": f"Bearer {token}", "content-length": str(len(content))}
        connection.request("PUT", f"/v1/{name}/video", content[:2_000_000], headers)
        eventually(lambda: client.get(name).upload.received_bytes)

    def put_the_rest():  # The broken request may still be writing its last piece.
        offset = client.get(name).upload.received_bytes
        response = server.http(token, "PUT", f"/v1/{name}/video?offset={offset}", content[offset:])
        return response.status == 200 and (offset, json.loads(response.content))

    offset, inspection = eventually(put_the_rest)
    assert 1 << 20 <= offset <= 2_000_000
    assert inspection["upload"]["received_bytes"] == "3000000"
    assert (server.files_of(name) / "video").read_bytes() == content


class PoorLink:
    """Forwards to the server, and cuts each connection after 150 kB: less than the client's first chunk."""

    def __init__(self, address):
        self._target = ("127.0.0.1", int(address.rpartition(":")[2]))
        self._listening = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listening.getsockname()[1]}"
        self.connections = 0
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        self._listening.shutdown(socket.SHUT_RDWR)
        self._listening.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                ends = (self._listening.accept()[0], socket.create_connection(self._target))
                self.connections += 1
                for direction in (ends, ends[::-1]):
                    threading.Thread(target=self._forward, args=direction, daemon=True).start()

    @staticmethod
    def _forward(source, target):
        left = 150_000
        with source, suppress(OSError):
            while left > 0 and (data := source.recv(16384)):
                target.sendall(data)
                left -= len(data)
            target.shutdown(socket.SHUT_RDWR)


def test_the_client_gets_a_video_over_a_link_that_keeps_breaking(server, token, client, video, embedded):
    with closing(PoorLink(server.address)) as link, Client(link.address, token) as remote:
        assert remote.analyze(video).findings == embedded.findings
    assert link.connections > video.stat().st_size // 150_000
    assert len(list(client.list())) == 1


@pytest.mark.parametrize("after_a_cancelled_one", [False, True])
def test_a_later_client_resumes_an_interrupted_upload(server, token, client, tmp_path, after_a_cancelled_one):
    file = tmp_path / "large.mp4"
    file.write_bytes(os.urandom(1_000_000))

    def interrupt(inspection):
        if inspection.upload.received_bytes:
            raise KeyboardInterrupt

    def leave_unfinished():
        with pytest.raises(KeyboardInterrupt):
            client.submit(file, on_change=interrupt)
        return next(client.list())

    if after_a_cancelled_one:
        client.cancel(leave_unfinished().name)
    left, offsets = leave_unfinished(), []
    resumed = server.client(token).submit(
        file, on_change=lambda one: offsets.append(one.upload.received_bytes)
    )
    assert (resumed.name, offsets[0]) == (left.name, 256 << 10)
    assert client.submit(file).name != left.name
    assert not list((tmp_path / "state" / "pipesight").iterdir())

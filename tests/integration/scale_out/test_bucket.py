"""Uploads, named videos and retention, with two gateways that share only PostgreSQL and S3."""

import hashlib
import random
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import cycle

import pytest

from gateway_server import DISTANCES, creation, eventually, state
from pipesight import ApiError, InspectionError
from pipesight.v1.inspection_pb2 import Inspection, Upload
from pipesight.v1.inspection_service_pb2 import CreateInspectionRequest, UploadVideoRequest
from pipesight_services.errors import NotFoundError
from pipesight_services.gateway.jobs.expiry import expire_videos
from pipesight_services.gateway.store.store import Store


@pytest.fixture(scope="module")
def site(new_site):
    with new_site() as site:
        site.gateways = site.start(["gateway", "--max-upload-bytes", 20_000_000], ["gateway"], ["worker"])[:2]
        yield site


@pytest.fixture
def project():
    return uuid.uuid4().hex


@pytest.fixture
def token(site, project):
    return site.gateways[0].token(project)


@pytest.fixture
def client(site, token):
    return site.gateways[1].client(token)


@pytest.fixture
def store(site, s3, tmp_path, monkeypatch):
    for name, value in s3.environment.items():
        monkeypatch.setenv(name, value)
    with closing(Store(tmp_path, database_url=site.database_url, storage_url=site.storage_url)) as opened:
        yield opened


def send(gateway, token, name, offset, data):
    chunk = UploadVideoRequest(name=name, offset=offset, data=data, sha256=hashlib.sha256(data).hexdigest())
    return gateway.call(token, "UploadVideo", chunk)


def name_video(site, token, uri, request_id="", **fields):
    inspection = Inspection(upload=Upload(uri=uri, **fields), distance_table=DISTANCES)
    request = CreateInspectionRequest(inspection=inspection, request_id=request_id)
    return site.gateways[0].call(token, "CreateInspection", request)


def test_each_chunk_may_reach_another_gateway(site, token, client, video, embedded):
    chance, padding = random.Random(1), 12_000_000  # Enough for several parts.
    content = video.read_bytes() + (padding + 8).to_bytes(4, "big") + b"free" + chance.randbytes(padding)
    name, offset = (
        site.gateways[0].call(token, "CreateInspection", creation(content, distance_table=DISTANCES)).name,
        0,
    )
    for gateway in cycle(site.gateways):
        chunk = content[offset : offset + chance.choice([1, 40_000, 900_000, 2_500_000])]
        answer = send(gateway, token, name, offset, chunk)
        offset += len(chunk)
        assert answer.upload.received_bytes == offset
        if offset == len(content):
            break
    assert client.wait(name).findings == embedded.findings
    assert site.objects.get(f"{name}/video").bytes() == content
    assert not site.keys(f"{name}/chunks")
    assert not any(gateway.data.exists() for gateway in site.gateways)
    client.delete(name)
    assert not site.keys(name)


def test_of_racing_chunks_one_counts_and_a_wrong_hash_stores_nothing(site, token, client):
    content = random.Random(2).randbytes(6_000_000)
    name = site.gateways[0].call(token, "CreateInspection", creation(content)).name
    with ThreadPoolExecutor(6) as pool:
        racing = [pool.submit(send, one, token, name, 0, content[:1000]) for one in site.gateways * 3]
    assert sorted(one.exception().reason for one in racing if one.exception()) == ["OFFSET_MISMATCH"] * 5
    with pytest.raises(ApiError, match="send it again from offset 0") as refusal:
        send(site.gateways[1], token, name, 1000, bytes(len(content) - 1000))
    assert refusal.value.reason == "HASH_MISMATCH"
    assert (client.get(name).upload.received_bytes, site.keys(name)) == (0, [])
    assert state(send(site.gateways[0], token, name, 0, content)) != "UPLOADING"
    assert site.objects.get(f"{name}/video").bytes() == content


def test_an_upload_whose_chunks_are_gone_starts_again(site, token, client):
    request = creation(b"video")
    request.inspection.upload.ClearField("sha256")  # So that only the size can tell.
    name = site.gateways[0].call(token, "CreateInspection", request).name
    send(site.gateways[0], token, name, 0, b"vid")
    site.objects.delete([f"{name}/{key}" for key in site.keys(name)])
    with pytest.raises(ApiError, match="have been lost"):
        send(site.gateways[1], token, name, 3, b"eo")
    assert (state(client.get(name)), client.get(name).upload.received_bytes) == ("UPLOADING", 0)


def test_a_named_video_is_analysed_and_never_removed(site, token, client, project, video, embedded, store):
    key = f"projects/{project}/2026 survey/Straße 100% #1?.mp4"
    site.objects.put(key, video)
    named = name_video(site, token, f"{site.storage_url}/{key}", "once")
    assert (state(named), named.upload.size_bytes) == ("QUEUED", video.stat().st_size)
    assert name_video(site, token, f"{site.storage_url}/{key}", "once").name == named.name
    assert client.wait(named.name).findings == embedded.findings

    altered = name_video(site, token, f"{site.storage_url}/{key}", sha256=hashlib.sha256(b"").hexdigest())
    with pytest.raises(InspectionError, match="SHA-256 of the video in the bucket"):
        client.wait(altered.name)
    expire_videos(store, days=1e-9)
    store.remove_orphaned_files(named.name.removeprefix("inspections/"))
    client.delete(named.name)
    client.delete(altered.name)
    assert site.objects.get(key).bytes() == video.read_bytes()
    assert not site.keys(named.name)


def test_a_name_cannot_leave_its_project(site, token, client, project, video):
    stored = client.analyze(video, distance_table=DISTANCES).name
    own, bucket = f"{site.storage_url}/projects/{project}", site.storage_url.removesuffix("/sewers")
    for key in ("projects/other/a.mp4", f"projects/{project}-2/a.mp4", f"projects/{project}/a.mp4"):
        site.objects.put(key, b"video")
    site.objects.put(f"projects/{project}/empty.mp4", b"")
    site.objects.put(f"projects/{project}/huge.mp4", bytes(20_000_001))
    refusals = {
        "must begin with": [
            *(
                f"{site.storage_url}/projects/other/a.mp4",
                f"{own}-2/a.mp4",
                f"{site.storage_url}/{stored}/video",
            ),
            *(f"{own}/a.mp4".replace(bucket, "s3://ready"), f"file://{video}", own),
        ],
        "must name one object": [
            *(f"{own}/../other/a.mp4", f"{own}/../../{stored}/video", f"{own}/..\\other\\a.mp4"),
            *(f"{own}//a.mp4", f"{own}/./a.mp4", f"{own}/", f"{own}/a\n.mp4", f"{own}/{'a' * 1024}"),
        ],
        "names no object": [f"{own}/%2E%2E/other/a.mp4", f"{own}/..%2Fother%2Fa.mp4", f"{own}/empty.mp4"],
        "over the upload limit": [f"{own}/huge.mp4"],
    }
    for cause, uris in refusals.items():
        for uri in uris:
            with pytest.raises(ApiError, match=cause):
                name_video(site, token, uri)
    with pytest.raises(ApiError, match="has 5 bytes, not 6"):
        name_video(site, token, f"{own}/a.mp4", size_bytes=6)
    assert [one.name for one in client.list()] == [stored]


def test_retention_removes_the_video_and_its_copies_and_keeps_the_rest(site, client, video, embedded, store):
    name = client.analyze(video, distance_table=DISTANCES).name
    store.files.video_copy(name.removeprefix("inspections/"), "video.mp4").write(b"copy")
    store.files.kept(name.removeprefix("inspections/"), "key-frames/9.jpg").write(b"picture")
    before = set(site.keys(name))
    expire_videos(store, days=1)
    assert not client.get(name).upload.HasField("remove_time")
    expire_videos(store, days=1e-9)
    eventually(lambda: set(site.keys(name)) == before - {"video", "copies/video.mp4"})
    assert {"video", "run-1/key-frames/001.jpg", "kept/key-frames/9.jpg"} < before
    assert client.get(name).upload.HasField("remove_time")
    assert client.get(name).findings == embedded.findings
    with pytest.raises(ApiError, match="retention"):
        client.reanalyze(name)


def test_a_stored_file_is_read_by_any_range(store, tmp_path):
    chance = random.Random(3)
    content = chance.randbytes(9_000_000)
    with closing(Store(tmp_path / "local")) as local:
        for blob in (store.files.kept("a", "b/c"), local.files.kept("a", "b/c")):
            assert blob.size() is None
            with pytest.raises(NotFoundError):
                next(blob.read())
            blob.write(content)
            spans = [sorted(chance.sample(range(10_000_000), 2)) for _ in range(4)]
            for start, end in [(0, None), (5, 5), (9_000_000, None), (8_999_999, 9_500_000), *spans]:
                assert b"".join(blob.read(start, end)) == content[start:end]
            with blob.local() as path:
                assert (blob.size(), path.read_bytes()) == (len(content), content)

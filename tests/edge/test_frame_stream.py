import queue
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import cv2
import grpc
import numpy as np
import pytest
from prometheus_client import REGISTRY

from clips import frames_of
from edge_agent import series
from gateway_server import PATIENCE, eventually, short_survey
from hard_inputs import STILLS
from pipesight import ApiError
from pipesight.channel import bearer
from pipesight.v1.frame_stream_pb2 import CheckInRequest, Frame, StreamConfig, StreamFramesRequest
from pipesight.v1.frame_stream_pb2_grpc import FrameStreamServiceStub
from pipesight_services.detector.boxes import Boxes
from pipesight_services.gateway.frames.batcher import BatchingDetector
from pipesight_services.gateway.frames.nodes import MOST_NODES, note_contact
from pipesight_services.gateway.scopes import Scope


def jpeg(picture):
    return cv2.imencode(".jpg", picture[..., ::-1])[1].tobytes()


def config(**fields):
    return StreamFramesRequest(config=StreamConfig(**fields))


def frame(sequence, content=b""):
    return StreamFramesRequest(frame=Frame(sequence=sequence, jpeg=content))


class Stream:
    def __init__(self, channel, token, *requests):
        self._requests = queue.SimpleQueue()
        self.send(*requests)
        call = FrameStreamServiceStub(channel).StreamFrames
        self.responses = call(iter(self._requests.get, None), metadata=bearer(token), timeout=PATIENCE)

    def send(self, *requests):
        for request in requests:
            self._requests.put(request)

    def ask(self, sequence, content):
        self.send(frame(sequence, content))
        return next(response.result for response in self.responses if response.HasField("result"))

    def finish(self):
        self.send(None)
        return [response.result for response in self.responses if response.HasField("result")]

    def refusal(self):
        with pytest.raises(grpc.RpcError) as failure:
            list(self.responses)
        self.send(None)
        return ApiError.from_rpc(failure.value)


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    return [jpeg(picture) for picture in frames_of(short_survey(tmp_path_factory))[::3]]


@pytest.fixture
def token(gateway, project):
    return gateway.token(project, Scope.EDGE)


def test_streams_side_by_side_get_what_a_still_gets(gateway, token, project, pictures, tmp_path):
    client, expected = gateway.client(gateway.token(project)), {}
    confidences = (0.02, 0.1, 0.3)
    for number, picture in enumerate(pictures):
        (tmp_path / "a.jpg").write_bytes(picture)
        expected |= {
            (least, number): client.detect(tmp_path / "a.jpg", least).detections for least in confidences
        }
    assert any(expected.values())

    def run(least):
        stream = Stream(gateway.channel(), token, config(confidence=least))
        assert "rupture" in next(stream.responses).ready.bundle.labels
        results = [stream.ask(number, picture) for number, picture in enumerate(pictures)]
        assert stream.finish() == []
        return {(least, result.sequence): result.detections for result in results}

    with ThreadPoolExecutor() as pool:
        assert {key: value for one in pool.map(run, confidences) for key, value in one.items()} == expected


def test_a_flood_is_dropped_and_counted_and_its_newest_frame_answered(gateway, token, pictures):
    dropped = 'pipesight_stream_frames_total{outcome="dropped"}'
    before = series(gateway.metrics_address)[dropped]
    results = Stream(
        gateway.channel(), token, config(), *(frame(n, pictures[0]) for n in range(300))
    ).finish()
    assert results[-1].sequence == 299
    assert len(results) + results[-1].dropped == 300
    assert series(gateway.metrics_address)[dropped] - before == results[-1].dropped > 0


def test_a_frame_that_shows_no_pipe_is_not_called_clean(gateway, token, pictures):
    stream = Stream(gateway.channel(), token, config())
    blue = np.full((480, 720, 3), (0, 0, 220), np.uint8)
    assert stream.ask(1, jpeg(0 * blue)).not_seen == "black"
    assert stream.ask(2, jpeg(blue)).not_seen == "no_signal"
    unreadable = (b"", b"text", pictures[0][:3000], cv2.imencode(".png", blue)[1].tobytes())
    for number, content in enumerate(unreadable, start=3):
        assert "not a whole JPEG" in stream.ask(number, content).error
    assert "bytes" in stream.ask(10, pictures[0] + bytes(4 << 20)).error
    assert "pixels" in stream.ask(11, jpeg(np.zeros((3000, 3000, 3), np.uint8))).error
    for number, name in enumerate(("scans.jpg", "sliver.jpg", "65000-square.jpg"), start=12):
        make, cause = STILLS[name]
        assert cause in stream.ask(number, make()).error
    sound = stream.ask(20, pictures[0])
    assert not sound.HasField("not_seen")
    assert not sound.HasField("error")
    stream.finish()


@pytest.mark.parametrize(
    ("requests", "cause"),
    [
        ([frame(1)], "first message"),
        ([None], "first message"),
        ([config(), config()], "must be a frame"),
        ([config(confidence=float("nan"))], "confidence"),
        ([config(node="van 1")], "node"),
        ([config(), frame(2), frame(2)], "must rise"),
    ],
)
def test_a_wrong_message_ends_the_stream_with_its_cause(gateway, token, requests, cause):
    refusal = Stream(gateway.channel(), token, *requests).refusal()
    assert (refusal.reason, cause in str(refusal)) == ("REQUEST_INVALID", True)


def test_only_a_live_edge_token_is_served(gateway, token, project):
    channel = gateway.channel()
    for other, reason in ((None, "TOKEN_INVALID"), (gateway.token(project, Scope.WRITE), "SCOPE_MISSING")):
        assert Stream(channel, other, config()).refusal().reason == reason
        with pytest.raises(grpc.RpcError) as failure:
            FrameStreamServiceStub(channel).CheckIn(CheckInRequest(node="van"), metadata=bearer(other))
        assert ApiError.from_rpc(failure.value).reason == reason
    silent = Stream(channel, token, config())
    next(silent.responses)
    gateway.revoke(token)
    assert silent.refusal().reason == "TOKEN_INVALID"


def test_a_silent_stream_outlasts_many_pings_and_a_cancelled_one_is_freed(gateway, token, pictures):
    options = [("grpc.keepalive_time_ms", 100), ("grpc.http2.max_pings_without_data", 0)]
    with grpc.insecure_channel(gateway.address, [*options, ("grpc.enable_http_proxy", 0)]) as channel:
        stream = Stream(channel, token, config(node="van-7"))
        next(stream.responses)
        time.sleep(2)  # gRPC's default sends a caller away at its third ping.
        assert stream.ask(1, pictures[0]).sequence == 1
        now = series(gateway.metrics_address)
        assert now['pipesight_node_last_contact_timestamp_seconds{node="van-7"}'] > 0
        assert now["pipesight_streams_open"] >= 1
        stream.responses.cancel()
        stream.send(None)
        eventually(lambda: series(gateway.metrics_address)["pipesight_streams_open"] == 0)


def test_pictures_that_wait_share_a_batch_and_keep_their_own_boxes():
    sizes, release = [], threading.Event()

    class Echo:
        def detect(self, images, confidence):
            sizes.append(len(images))
            release.wait(PATIENCE)
            return [Boxes.certain(np.zeros((1, 4)), image) for image in images]

    batcher = BatchingDetector(Echo)
    with ThreadPoolExecutor(6) as pool:
        answers = pool.map(lambda number: batcher.detect([np.array([number])], 0.5), range(6))
        eventually(lambda: sum(sizes) + len(batcher._waiting) == 6)
        release.set()
        assert [boxes.classes[0] for [boxes] in answers] == list(range(6))
    assert len(sizes) <= 2


def test_node_labels_are_bounded():
    for number in range(MOST_NODES + 50):
        note_contact(f"van-{number}")
        note_contact("faithful")
    [metric] = (one for one in REGISTRY.collect() if one.name.startswith("pipesight_node_last_contact"))
    assert len(metric.samples) == MOST_NODES
    assert {"node": "faithful"} in [sample.labels for sample in metric.samples]

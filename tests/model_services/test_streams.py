"""Streams stay bounded, and end on both sides whatever goes wrong."""

import itertools
import threading
from queue import SimpleQueue

import grpc
import pytest

from free_ports import free_port
from gateway_server import eventually
from model_services.processes import SECRET, health, retried
from model_services.samples import pictures, with_settings
from pipesight.channel import bearer, open_channel
from pipesight.v1.features_pb2 import ExtractFeaturesRequest, VideoStep
from pipesight.v1.features_pb2_grpc import FeaturesServiceStub
from pipesight_services.batching import DEFAULT_BATCH_SIZE
from pipesight_services.detector.remote import RemoteDetector
from pipesight_services.errors import InputError, OverloadedError, PipesightError, UnavailableError
from pipesight_services.features.remote import REQUESTS_AHEAD, RemoteFeatureExtractor
from pipesight_services.inference.choices import BackendName, Precision
from pipesight_services.inspection.topology import RemoteServices, open_pipeline
from pipesight_services.localizer.remote import RemoteLocalizer
from pipesight_services.model_services import connection
from pipesight_services.model_services.agreement import models_id
from pipesight_services.model_services.tensors import picture_message

STEPS_AHEAD = (REQUESTS_AHEAD + 1) * DEFAULT_BATCH_SIZE


class EndlessVideo:
    def __init__(self, hold=1):
        self.steps, self.readers = 0, set()
        self._pictures = itertools.cycle([picture for picture in pictures(2) for _ in range(hold)])

    def __iter__(self):
        for picture in self._pictures:
            self.steps += 1
            self.readers.add(threading.current_thread())
            yield picture


def threads_named(prefix):
    return [thread for thread in threading.enumerate() if thread.name.startswith(prefix)]


def test_chained_streams_read_a_bounded_way_ahead_on_the_callers_thread(bundle, addresses, serve):
    window, hold = 64, 8
    short = with_settings(bundle, "localizer", window=window)
    extractor = RemoteFeatureExtractor(bundle.features, addresses["features"], SECRET)
    localizer = RemoteLocalizer(short.localizer, serve("localizer", short), SECRET)
    video, settled = EndlessVideo(hold), 0
    batch_of_shots = (DEFAULT_BATCH_SIZE + 1) * hold

    for stretch in localizer.locate(extractor.extract(video)):
        settled += len(stretch.scores)
        assert video.steps - settled <= 3 * window + batch_of_shots + STEPS_AHEAD
        if settled > 1000:
            break

    assert video.readers == {threading.current_thread()}
    eventually(lambda: not threads_named("stage"))


def test_the_videos_own_error_reaches_the_caller_unchanged(bundle, addresses):
    damage = InputError("the file ends in the middle of a frame")

    def video():
        yield from itertools.islice(EndlessVideo(hold=10), 200)
        raise damage

    extractor = RemoteFeatureExtractor(bundle.features, addresses["features"], SECRET)
    localizer = RemoteLocalizer(bundle.localizer, addresses["localizer"], SECRET)
    with pytest.raises(InputError) as caught:
        list(localizer.locate(extractor.extract(video())))
    assert caught.value is damage
    eventually(lambda: not threads_named("stage"))


def test_a_cancelled_analysis_leaves_nothing_running(bundle, addresses, short_survey):
    def cancel(done, total):
        if done > 10:
            raise KeyboardInterrupt

    remote = RemoteServices(**addresses, secret=SECRET)
    with pytest.raises(KeyboardInterrupt):
        open_pipeline(bundle, BackendName.AUTO, Precision.FASTEST, remote).analyze(short_survey, cancel)
    assert not threads_named("prefetch")
    eventually(lambda: not threads_named("stage"))


def test_a_failed_localizer_frees_the_place_at_the_features_service(bundle, serve):
    extractor = RemoteFeatureExtractor(bundle.features, serve("features", max_calls=1), SECRET)
    localizer = RemoteLocalizer(bundle.localizer, f"127.0.0.1:{free_port()}", SECRET)
    with pytest.raises(UnavailableError) as still_held:
        list(localizer.locate(extractor.extract(EndlessVideo(hold=10))))
    assert len(retried(lambda: next(extractor.extract(pictures(2))))) == 2
    assert "the localizer service at 127.0.0.1" in str(still_held.value)


@pytest.mark.parametrize("ending", ["cancel", "deadline"])
def test_the_work_stops_with_its_call(bundle, serve, watched, ending):
    steps = [VideoStep(picture=picture_message(one, bundle.features.input_size)) for one in pictures(64)]
    requests = SimpleQueue()
    requests.put(ExtractFeaturesRequest(models_id=models_id(bundle.features), steps=steps))
    address = serve("features")
    watched.going.clear()
    with open_channel(address) as channel:
        call = FeaturesServiceStub(channel).ExtractFeatures(
            iter(requests.get, None), timeout=1 if ending == "deadline" else None, metadata=bearer(SECRET)
        )
        if ending == "cancel":
            eventually(lambda: "static" in watched.runs)
            call.cancel()
        with pytest.raises(grpc.RpcError):
            next(call)
        requests.put(None)
        assert health(address) == "SERVING"
    watched.going.set()
    eventually(lambda: not threads_named("stage"))
    assert watched.runs.count("static") <= 1  # The request holds four batches.


def test_a_full_service_refuses_more_and_stays_healthy(bundle, serve):
    address = serve("features", max_calls=1)
    extractor = RemoteFeatureExtractor(bundle.features, address, SECRET)
    first = extractor.extract(EndlessVideo(hold=10))
    next(first)

    with pytest.raises(OverloadedError, match="at its limit of 1 calls") as refusal:
        list(extractor.extract(pictures(2)))
    assert refusal.value.__cause__.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
    assert health(address, "pipesight.v1.FeaturesService") == "SERVING"

    first.close()
    assert len(retried(lambda: list(extractor.extract(pictures(2))))[0]) == 2
    # A stream that has ended has given up its place.
    assert len(list(extractor.extract(pictures(2)))) == 1


def test_a_silent_service_is_unavailable(bundle, serve, watched, monkeypatch):
    extractor = RemoteFeatureExtractor(bundle.features, serve("features"), SECRET)
    detector = RemoteDetector(bundle.detector, serve("detector"), SECRET)
    monkeypatch.setattr(connection, "ANSWER_SECONDS", 0.2)
    watched.going.clear()
    video = EndlessVideo()
    with pytest.raises(UnavailableError, match=r"features service .* no answer in 0.2 s"):
        list(extractor.extract(video))
    assert video.steps <= STEPS_AHEAD + DEFAULT_BATCH_SIZE
    with pytest.raises(UnavailableError, match="detector service"):
        detector.detect(pictures(1), 0.5)


@pytest.mark.parametrize(
    ("failure", "kind", "message"),
    [
        (UnavailableError("Triton is down"), UnavailableError, "Triton is down"),
        (OverloadedError("Triton is full"), OverloadedError, "Triton is full"),
        (RuntimeError("a detail"), PipesightError, "unexpected RuntimeError in the server"),
    ],
)
@pytest.mark.parametrize("steps", [2, 100], ids=["at the end", "midway"])
def test_a_failing_network_fails_the_stream(bundle, serve, watched, failure, kind, message, steps):
    extractor = RemoteFeatureExtractor(bundle.features, serve("features"), SECRET)
    watched.failure = failure
    with pytest.raises(PipesightError, match=message) as caught:
        list(extractor.extract(itertools.islice(EndlessVideo(), steps)))
    assert type(caught.value) is kind

"""One video, some stills and the exports, through each way in. The callers share the server's cores."""

import base64
import hashlib
import json
import os
from contextlib import ExitStack

import inputs
from analyze import INT8, analysis, peer
from gateway_server import Server, creation, state
from measuring import PIPESIGHT, Row, Slow, call, interleaved, process
from pipesight.channel import bearer
from pipesight.v1 import inspection_service_pb2 as api
from pipesight.v1.inspection_service_pb2_grpc import InspectionServiceStub
from pipesight_models.export.triton import write_repositories
from pipesight_services.inference.bundle import Bundle
from pipesight_services.inspection.analyzer import Analyzer
from pipesight_services.survey.formats import FORMATS
from triton_server import Triton

MOST_THROUGH_GATEWAY = 1.25
_CHUNK = 1 << 20
_COMMAND, _LOADED = "`analyze` alone", "In one process, with the networks loaded"


class Caller:
    """Each way checks its answer, so that no refusal passes for speed."""

    def __init__(self, server):
        self.server, self.token = server, server.token()
        self.client, self._stub = server.client(self.token), InspectionServiceStub(server.channel())
        self.client.analyze(inputs.clip())

    def analyze_by_grpc(self, video):
        content, token = video.read_bytes(), {"metadata": bearer(self.token)}
        name = self._stub.CreateInspection(creation(content), **token).name
        for at in range(0, len(content), _CHUNK):
            self._stub.UploadVideo(
                api.UploadVideoRequest(name=name, offset=at, data=content[at : at + _CHUNK]), **token
            )
        *_, last = self._stub.WatchInspection(api.WatchInspectionRequest(name=name), **token)
        assert state(last) == "SUCCEEDED", last.error

    def analyze_by_http(self, video):
        content = video.read_bytes()
        upload = {"size_bytes": len(content), "sha256": hashlib.sha256(content).hexdigest()}
        name = json.loads(self._post("CreateInspection", {"inspection": {"upload": upload}}))["name"]
        _content(self.server.http(self.token, "PUT", f"/v1/{name}/video?offset=0", content, "video/mp4"))
        *_, last, _ = self.server.post_for_stream(self.token, "WatchInspection", {"name": name})
        assert last["state"].endswith("SUCCEEDED"), last

    def detect_by_grpc(self, still):
        self._stub.DetectStill(api.DetectStillRequest(image=still.read_bytes()), metadata=bearer(self.token))

    def detect_by_http(self, still):
        self._post("DetectStill", {"image": base64.b64encode(still.read_bytes()).decode()})

    def export_by_http(self, name, format):
        _content(self.server.http(self.token, "GET", f"/v1/{name}/exports/{format}"))

    def _post(self, method, fields):
        return _content(self.server.post(self.token, method, fields))


def _content(response):
    assert response.status == 200, response.content
    return response.content


def interfaces(options, out):
    video, analyzer = options.video or inputs.survey(), Analyzer()
    analyzer.analyze(inputs.clip(), out)
    with ExitStack() as running:
        triton = running.enter_context(Triton(write_repositories(Bundle.open(), out)[0], out / "triton.log"))
        triton.wait_until_ready()
        caller = Caller(running.enter_context(Server(out / "alone")))
        on_triton = Caller(running.enter_context(Server(out / "on-triton", "--triton", triton.address)))
        os.environ["PIPESIGHT_TOKEN"] = caller.token
        yield from _videos(video, out, analyzer, caller, on_triton, options.rounds)
        yield from _stills(caller, on_triton, options.rounds)
        yield from _exports(out, analyzer, caller, video, options.rounds)


def _videos(video, out, analyzer, caller, on_triton, rounds):
    """A command stands beside a command, and a call beside a call, so that start-up flatters neither."""
    ways = {
        "`analyze --server`": (analysis(video, out, "--server", caller.server.address), _COMMAND),
        "Python client": (call(caller.client.analyze, video), _LOADED),
        "gRPC": (call(caller.analyze_by_grpc, video), _LOADED),
        "HTTP": (call(caller.analyze_by_http, video), _LOADED),
    }
    contenders = {
        _COMMAND: analysis(video, out),
        _LOADED: call(analyzer.analyze, video, out),
        **{name: measure for name, (measure, _) in ways.items()},
        "Triton": call(on_triton.client.analyze, video),
    }
    costs = interleaved({name: Slow(measure) for name, measure in contenders.items()}, rounds)
    for name, (_, embedded) in ways.items():
        share = costs[name].wall / costs[embedded].wall
        beside = f"{embedded}: {costs[embedded]}; {share:.2f} times its time"
        target = f"At most {MOST_THROUGH_GATEWAY} times"
        yield Row(f"A video: {name}", costs[name], beside, target, share <= MOST_THROUGH_GATEWAY)
    what = "A video: Python client, with Triton on the CPU in float32"
    yield Row(what, costs["Triton"], costs["Triton"].beside(_LOADED, costs[_LOADED]))


def _stills(caller, on_triton, rounds):
    folder = inputs.stills() / "images" / "train"
    stills = sorted(folder.glob("*.jpg"))

    def each(detect):
        return call(lambda: [detect(still) for still in stills])

    contenders = {
        INT8: Slow(peer(folder)),
        "`detect`": process(*PIPESIGHT, "detect", folder),
        "`detect --server`": process(*PIPESIGHT, "detect", folder, "--server", caller.server.address),
        "Python client": each(caller.client.detect),
        "gRPC": each(caller.detect_by_grpc),
        "HTTP": each(caller.detect_by_http),
        "Python client, with Triton": each(on_triton.client.detect),
    }
    costs = interleaved(contenders, rounds)
    theirs = costs.pop(INT8)
    for name, cost in costs.items():
        other = (INT8, theirs) if name.startswith("`") else ("`detect` alone", costs["`detect`"])
        yield Row(f"{len(stills)} stills: {name}", cost, cost.beside(*other))


def _exports(out, analyzer, caller, video, rounds):
    inspection = next(one for one in caller.client.list() if one.upload.size_bytes == video.stat().st_size)
    name = inspection.name
    caller.client.download(inspection := caller.client.get(name), folder := out / "result")
    command = [*PIPESIGHT, "inspections", "export", name, "--server", caller.server.address]
    for format in FORMATS:
        ways = {
            "in one process": call(analyzer.export, inspection, format, folder),
            "Python client": call(caller.client.export, name, format),
            "HTTP": call(caller.export_by_http, name, format),
            "command": process(*command, "--format", format, "--out", out / format),
        }
        interleaved(ways, 1)  # Each exporter is imported when it is first asked for.
        floor, *costs = interleaved(ways, rounds).items()
        result = "; ".join(f"{way} {cost}" for way, cost in costs)
        yield Row(
            f"Export {format}, {len(inspection.findings)} findings", result, f"In one process: {floor[1]}"
        )

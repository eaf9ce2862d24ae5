"""What each way of running the networks costs, in time and in accuracy."""

import itertools
import json
from types import SimpleNamespace

import numpy as np

import inputs
from measuring import PIPESIGHT, Cost, Row, call, duration, interleaved, output
from pipesight_models.evaluation.served_detector import evaluate_detector
from pipesight_services.batching import DEFAULT_BATCH_SIZE, batched
from pipesight_services.detector.detector import LocalDetector
from pipesight_services.inference.backend import open_backend
from pipesight_services.inference.bundle import Bundle
from pipesight_services.inference.choices import BackendName, Precision
from pipesight_services.inference.manifest import INT8_SUFFIX
from pipesight_services.inference.openvino_backend import CORE, exact_network, prefers_int8
from pipesight_services.inference.preprocess import resize
from pipesight_services.video.stills import read_still

MOST_POINTS_LOST = 1
_NOT_OFFERED = " (not offered)"
_FLOAT32_FIRST = sorted(Precision, key=lambda one: one is not Precision.FLOAT32)
_ON_THE_CPU = [name for name in BackendName if name not in (BackendName.AUTO, BackendName.TENSORRT)]


def formats(options, out):
    from torch_backend import TorchBackend

    bundle = Bundle.open()
    hinted = CORE.get_property("CPU", "INFERENCE_PRECISION_HINT").get_type_name()
    fastest = "INT8" if prefers_int8() else hinted
    offered = {
        name.replace("openvino, fastest", f"openvino, fastest ({fastest})"): backend
        for name, backend in distinct(bundle, _ON_THE_CPU).items()
    }
    others = {f"torch, float32{_NOT_OFFERED}": TorchBackend(bundle, options.stills)}
    if not prefers_int8():
        copy = exact_network(bundle.read(f"detector{INT8_SUFFIX}"))
        others[f"openvino, INT8{_NOT_OFFERED}"] = SimpleNamespace(load=lambda name: copy)
    yield from detector_rows(bundle, offered | others, options)


def distinct(bundle, names):
    """Precisions that give the very same scores on this machine are one format, and share a row."""
    probe, kinds = {"images": np.stack(_pictures(bundle)[:2])}, {}
    for name, precision in itertools.product(names, _FLOAT32_FIRST):
        backend = open_backend(bundle, name, precision)
        scores = backend.load("detector").run(probe)["scores"].tobytes()
        kinds.setdefault((name.value, scores), (backend, []))[1].append(precision.value)
    return {f"{name}, {' = '.join(alike)}": backend for (name, _), (backend, alike) in kinds.items()}


def detector_rows(bundle, backends, options, batch_size=DEFAULT_BATCH_SIZE):
    """Each stands beside the first. The time is from a picture in memory to its boxes."""
    part, pictures = bundle.detector, _pictures(bundle)

    def detect_all(detector):
        for batch in batched(pictures, batch_size):
            detector.detect(batch, part.confidence)

    contenders = {name: call(detect_all, LocalDetector(part, one)) for name, one in backends.items()}
    interleaved(contenders, 1)
    costs = {
        name: Cost(cost.wall / len(pictures))
        for name, cost in interleaved(contenders, options.rounds).items()
    }
    first, reference = next(iter(backends)), None
    for name, backend in backends.items():
        what = f"The detector, in batches of {batch_size}: {name}"
        result = f"{duration(costs[name].wall)} a picture, {1 / costs[name].wall:.0f} a second"
        beside = "" if name == first else costs[name].beside(first, costs[first])
        if not options.stills:
            yield Row(what, f"{result}; no --stills, so no mAP50", beside)
            continue
        points = 100 * evaluate_detector(options.stills, "", part, backend).map50
        reference = points if reference is None else reference
        verdict = () if name == first or name.endswith(_NOT_OFFERED) else _verdict(reference, points)
        yield Row(what, f"{result}; mAP50 {points:.1f}", beside, *verdict)


def intervals(options, out):
    surveys = inputs.surveys(options.surveys)

    def points(*flags):
        found = out / "found.jsonl"
        found.write_text(output(*PIPESIGHT, "analyze", surveys, "--json", "--again", "--out", out, *flags))
        measure = ["--iou", "0.1:0.1:0.7", "--ignore-labels", "--json"]
        scores = output(*PIPESIGHT, "evaluate", "intervals", surveys / "truth.json", found, *measure)
        return 100 * json.loads(scores)["mean_ap"]

    usual, reference = points(), points("--precision", "float32")
    what = f"Interval AP at IoU 0.1 to 0.7, on {options.surveys} simulated surveys"
    yield Row(what, f"{usual:.1f}", f"In float32: {reference:.1f}", *_verdict(reference, usual))


def _verdict(reference, points):
    return f"At most {MOST_POINTS_LOST} point lost", reference - points <= MOST_POINTS_LOST


def _pictures(bundle):
    return [
        resize(read_still(one), bundle.detector.input_size) for one in sorted(inputs.stills().rglob("*.jpg"))
    ]

"""The detector's copy in INT8, which a bundle gets only if it measures as good as the original."""

from collections.abc import Callable

from pipesight_models.evaluation.detector import SCORING_CONFIDENCE, score_detector
from pipesight_models.export.int8 import to_int8
from pipesight_models.export.self_tests import record_self_test
from pipesight_models.stills.batches import plain_batches
from pipesight_models.stills.dataset import Stills
from pipesight_services.batching import DEFAULT_BATCH_SIZE
from pipesight_services.detector.decode import decode_boxes
from pipesight_services.inference.backend import Network
from pipesight_services.inference.manifest import INT8_SUFFIX, DetectorPart
from pipesight_services.inference.openvino_backend import exact_network
from pipesight_services.inference.self_test import find_fault

_CALIBRATION_STILLS = 128
_MOST_MAP50_LOST = 0.005


def int8_copy(
    graph: bytes, part: DetectorPart, stills: Stills, report: Callable[[str], None]
) -> dict[str, bytes]:
    """The file by its name, or nothing."""
    if not part.accuracy.get("map50"):
        return {}  # No loss could show.
    spread = stills.train[:: -(-len(stills.train) // _CALIBRATION_STILLS)]
    copy = to_int8(graph, [batch[0] for batch in plain_batches(spread, part.input_size, 1)])
    network = exact_network(copy)
    fault = find_fault(record_self_test("detector", graph), network.run)
    if not fault and (lost := part.accuracy["map50"] - _map50(network, part, stills)) > _MOST_MAP50_LOST:
        fault = f"it loses {lost:.3f} of mAP50"
    if fault:
        report(f"The detector gets no faster copy in INT8: {fault}.")
        return {}
    return {f"detector{INT8_SUFFIX}": copy}


def _map50(network: Network, part: DetectorPart, stills: Stills) -> float:
    batches = (
        network.run({"images": one}) for one in plain_batches(stills.val, part.input_size, DEFAULT_BATCH_SIZE)
    )
    found = [
        decode_boxes(corners, scores, SCORING_CONFIDENCE, part.calibration)
        for outputs in batches
        for corners, scores in zip(outputs["corners"], outputs["scores"], strict=True)
    ]
    return score_detector(found, [still.boxes for still in stills.val], stills.labels, part.confidence).map50

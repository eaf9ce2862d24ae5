"""The one place where results become protobuf messages."""

import math
from pathlib import Path

from google.protobuf.duration_pb2 import Duration

from pipesight.names import shown
from pipesight.results import RESULT_FORMAT_VERSION
from pipesight.v1 import detection_pb2, inspection_pb2, place_pb2
from pipesight_services.detector.boxes import Boxes
from pipesight_services.detector.stills import SeenStill
from pipesight_services.distance.request import DistanceRequest, Unit
from pipesight_services.distance.track import DistanceTrack
from pipesight_services.errors import RequestError
from pipesight_services.inference.bundle import Bundle
from pipesight_services.inference.choices import Sensitivity
from pipesight_services.inspection.result import Analysis, Finding, Sighting
from pipesight_services.video.coverage import Gap

_COMMON_DEFECTS = (
    *("rupture", "deformation", "misalignment", "disconnect", "obstacle", "deposition", "intrusion"),
    *("roots", "infiltration", "scaling", "corrosion"),
)
_UNITS = {place_pb2.DISTANCE_UNIT_METERS: Unit.METERS, place_pb2.DISTANCE_UNIT_FEET: Unit.FEET}


def distance_request(stated: inspection_pb2.Inspection) -> DistanceRequest:
    """From `distance_unit` and `distance_table`. Raises RequestError for a table that cannot be used."""
    unit = _UNITS.get(stated.distance_unit)
    own_units = {_UNITS.get(row.distance.unit, unit) for row in stated.distance_table}
    if len(own_units) > 1:
        raise RequestError("distance_table must have one unit throughout")
    table: dict[float, float] = {}
    for index, row in enumerate(stated.distance_table):
        time, value = row.time.ToNanoseconds() / 1e9, row.distance.value
        if not (row.HasField("time") and row.HasField("distance") and time >= 0 and math.isfinite(value)):
            raise RequestError(f"distance_table[{index}] needs a time from 0 up and a finite distance")
        if table.setdefault(time, value) != value:
            raise RequestError(f"distance_table gives two distances for {time:g} s")
    return DistanceRequest(own_units.pop() if own_units else unit, tuple(sorted(table.items())))


def sensitivity_of(stated: inspection_pb2.Inspection) -> Sensitivity:
    name = inspection_pb2.Sensitivity.Name(stated.sensitivity or inspection_pb2.SENSITIVITY_NORMAL)
    return Sensitivity[name.removeprefix("SENSITIVITY_")]


def bundle_message(bundle: Bundle) -> detection_pb2.Bundle:
    labels = bundle.detector.labels
    terms = (source.terms for part in bundle.manifest.parts().values() for source in part.trained_on)
    return detection_pb2.Bundle(
        name=bundle.manifest.name,
        id=bundle.id,
        labels=labels,
        not_looked_for=[name for name in _COMMON_DEFECTS if name not in map(str.casefold, labels)],
        terms=dict.fromkeys(terms),
    )


def still_message(
    source: Path | str, still: SeenStill, bundle: detection_pb2.Bundle
) -> detection_pb2.StillResult:
    return detection_pb2.StillResult(
        source=shown(source),
        detections=_detections(still.boxes, bundle),
        bundle=bundle,
        not_seen=still.not_seen.value if still.not_seen else None,
    )


def inspection_message(
    source: Path | str, analysis: Analysis, bundle: detection_pb2.Bundle
) -> inspection_pb2.Inspection:
    video = analysis.video
    track = analysis.distances
    tracks = (
        inspection_pb2.ScoreTrack(
            start=_time(one.start), end=_time(one.end), scores=[round(s, 2) for s in one.scores]
        )
        for one in analysis.score_tracks
    )
    return inspection_pb2.Inspection(
        format_version=RESULT_FORMAT_VERSION,
        source=shown(source),
        video=inspection_pb2.Video(
            duration=_time(video.duration),
            width=video.width,
            height=video.height,
            codec=video.codec,
            frame_rate=round(video.frame_rate, 3),
            interlaced=video.interlaced,
            simulated=video.simulated,
        ),
        findings=[_finding(number, one, bundle, track) for number, one in enumerate(analysis.findings, 1)],
        coverage=_coverage(analysis),
        distance_track=[
            inspection_pb2.DistanceReading(time=_time(time), distance=_distance(value, track))
            for time, value in track.readings()
        ],
        bundle=bundle,
        score_tracks=tracks,
    )


def _coverage(analysis: Analysis) -> inspection_pb2.Coverage:
    track, pipe = analysis.distances, analysis.pipe_coverage
    return inspection_pb2.Coverage(
        seen_fraction=analysis.coverage.seen_fraction,
        gaps=[_gap(gap, *track.values_around(gap.start, gap.end), track) for gap in analysis.coverage.gaps],
        pipe=inspection_pb2.PipeCoverage(
            start_distance=_distance(pipe.start, track),
            end_distance=_distance(pipe.end, track),
            seen_fraction=pipe.seen_fraction,
            gaps=[_gap(one.gap, one.start, one.end, track) for one in pipe.gaps],
        )
        if pipe
        else None,
        outside_pipe=[
            inspection_pb2.TimeRange(start=_time(start), end=_time(end))
            for start, end in analysis.outside_pipe
        ],
    )


def _gap(gap: Gap, start: float | None, end: float | None, track: DistanceTrack) -> inspection_pb2.Gap:
    return inspection_pb2.Gap(
        start=_time(gap.start),
        end=_time(gap.end),
        reason=inspection_pb2.GapReason.Value(f"GAP_REASON_{gap.reason.name}"),
        start_distance=_distance(start, track),
        end_distance=_distance(end, track),
    )


def _distance(value: float | None, track: DistanceTrack) -> place_pb2.Distance | None:
    if value is None:
        return None
    unit = place_pb2.DistanceUnit.Value(f"DISTANCE_UNIT_{track.unit.name if track.unit else 'UNSPECIFIED'}")
    source = place_pb2.DistanceSource.Value(f"DISTANCE_SOURCE_{track.source.name}")
    return place_pb2.Distance(value=value, unit=unit, source=source)


def _finding(
    number: int, finding: Finding, bundle: detection_pb2.Bundle, track: DistanceTrack
) -> inspection_pb2.Finding:
    best = _sighting(finding.best, bundle)
    return inspection_pb2.Finding(
        label=finding.best.label,
        confidence=best.confidence,
        start=best.start,
        end=best.end,
        key_time=best.key_time,
        key_frame=f"key-frames/{number:03}.jpg",
        detections=best.detections,
        sightings=[_sighting(sighting, bundle) for sighting in finding.sightings],
        distance=_distance(finding.distance, track),
        end_distance=_distance(finding.end_distance, track),
        clock=place_pb2.Clock(**vars(finding.clock)) if finding.clock else None,
    )


def _sighting(sighting: Sighting, bundle: detection_pb2.Bundle) -> inspection_pb2.Sighting:
    return inspection_pb2.Sighting(
        start=_time(sighting.start),
        end=_time(sighting.end),
        key_time=_time(sighting.key_time),
        confidence=round(sighting.confidence, 3),
        origin=inspection_pb2.Origin.Value(f"ORIGIN_{sighting.origin.name}"),
        detections=_detections(sighting.boxes, bundle),
    )


def _detections(boxes: Boxes, bundle: detection_pb2.Bundle) -> list[detection_pb2.Detection]:
    rows = zip(boxes.corners.astype(float).round(4), boxes.confidences.tolist(), boxes.classes, strict=True)
    return [
        detection_pb2.Detection(
            label=bundle.labels[kind],
            confidence=round(confidence, 4),
            box=detection_pb2.Box(left=left, top=top, right=right, bottom=bottom),
        )
        for (left, top, right, bottom), confidence, kind in rows
    ]


def _time(seconds: float) -> Duration:
    duration = Duration()
    duration.FromMilliseconds(round(seconds * 1000))
    return duration

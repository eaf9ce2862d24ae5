"""Results written by hand and put straight into a store, as a worker would put its own."""

import io
import random
from dataclasses import replace
from datetime import timedelta

from PIL import Image

from pipesight.v1.inspection_pb2 import Finding, Inspection
from pipesight_services.gateway.messages import new_record, stored_result
from pipesight_services.gateway.store.records import State
from pipesight_services.gateway.store.tables import inspections, results
from pipesight_services.review.surveys import listing_after
from sample_surveys import TABLES, along, gap

BOX = {"left": 0.2, "top": 0.1, "right": 0.6, "bottom": 0.5}
LABELS = ("rupture", "lateral", "obstacle", "deposition", "misalignment")


def found(label, start, end, at=None, box=BOX):
    times = {"start": start, "end": end, "key_time": (start + end) / 2}
    seen = {name: timedelta(seconds=time) for name, time in times.items()}
    seen |= {
        "confidence": 0.8,
        "detections": [{"label": label, "confidence": 0.8, "box": box}] if box else [],
    }
    return Finding(label=label, sightings=[seen], distance=along(at), **seen)


def analysed(*findings, gaps=(), seconds=100):
    unseen = sum(one.end.seconds - one.start.seconds for one in gaps) / seconds
    result = Inspection(
        format_version=1,
        video={"duration": {"seconds": seconds}, "width": 640, "height": 480},
        findings=findings,
        coverage={"seen_fraction": 1 - unseen, "gaps": gaps},
    )
    for number, finding in enumerate(result.findings, start=1):
        finding.key_frame = f"key-frames/{number:03}.jpg"
    return result


def jpeg(shade):
    Image.new("L", (64, 48), shade).save(file := io.BytesIO(), "JPEG")
    return file.getvalue()


def seed(store, project, result, video=None, picture=None, **stated):
    """Gives the inspection's name."""
    record = _record(project, stated)
    with store.database.writing() as connection:
        connection.execute(inspections.insert().values(vars(record)))
    if video:
        store.files.video(record).write(video.read_bytes())
    _succeed(store, record, result, picture)
    return record.name


def analyze_again(store, name, result):
    record = store.inspections.find(name.partition("/")[2])
    next_run = {"run": record.run + 1, "state": State.RUNNING}
    with store.database.writing() as connection:
        connection.execute(inspections.update().filter_by(id=record.id).values(next_run))
    _succeed(store, replace(record, **next_run), result, None)


def seed_many(store, project, count):
    """A utility's archive, for lists: no key frames, and no videos."""
    chance, kinds = random.Random(1), []
    for defects in range(8):
        findings = [found(chance.choice(LABELS), 9 * one, 9 * one + 4) for one in range(defects)]
        for gaps in ([], [], [gap(80, 80 + 2 * defects + 1)]):
            result = stored_result(analysed(*findings, gaps=gaps, seconds=chance.randrange(100, 900)))
            kinds.append((result, listing_after(store, _record(project, {}), result, TABLES)))
    rows, outcomes = [], []
    for number in range(count):
        pipe = {
            "id": f"P-{number}",
            "upstream_manhole": f"MH-{number}",
            "downstream_manhole": f"MH-{number + 1}",
        }
        stated = {"source": f"cctv/H_{number}.mpg", "pipe": pipe, "reference": f"WO-{number // 50}"}
        result, listing = chance.choice(kinds)
        rows.append(vars(replace(_record(project, stated), state=State.SUCCEEDED, **vars(listing))))
        outcomes.append({"inspection_id": rows[-1]["id"], "run": 1, **vars(result)})
    with store.database.writing() as connection:
        connection.execute(inspections.insert(), rows)
        connection.execute(results.insert(), outcomes)


def _record(project, stated):
    given = Inspection(**{"source": "H_1.mpg", "upload": {"size_bytes": 1}, **stated})
    return replace(new_record(project, "", given), state=State.RUNNING, has_video=True)


def _succeed(store, record, result, picture):
    with store.files.writing_result(record) as folder:
        (folder / "key-frames").mkdir(parents=True, exist_ok=True)
        for index, finding in enumerate(result.findings):
            (folder / finding.key_frame).write_bytes(picture or jpeg((40 * record.run + 8 * index) % 256))
    stored = stored_result(result)
    assert store.transitions.succeed(record, stored, listing_after(store, record, stored, TABLES))

"""The review console in real Chromium, and the lists behind it. Its results are written by hand."""

import io
import statistics
import time
from contextlib import closing
from functools import partial

import numpy as np
from PIL import Image

from browser import chromium, signed_in
from clips import write_clip
from gateway_server import Server
from measuring import Row, call, interleaved
from pipesight.channel import bearer
from pipesight.v1.inspection_service_pb2 import ListInspectionsRequest
from pipesight.v1.inspection_service_pb2_grpc import InspectionServiceStub
from pipesight_services.gateway.store.store import Store
from seeded_store import LABELS, analysed, found, seed, seed_many

MOST_KEY_FRAME_MS, MOST_OPEN_MS, MOST_LIST_MS = 100, 1000, 50
QUEUE, FINDINGS = 10_000, 500
SECONDS_A_KEY = 0.3
REPEATS = 9
LISTS = {
    "newest first": {},
    "worst first": {"order": "LIST_ORDER_WORST_FIRST"},
    "a word in all": {"search": "mh-"},
    "a word in one": {"search": "h_1.mpg"},
    "a word in none, worst first": {"search": "nowhere", "order": "LIST_ORDER_WORST_FIRST"},
    "a review state that none has": {"review_states": ["REVIEW_STATE_SIGNED_OFF"]},
    "succeeded, worst first": {"state": "INSPECTION_STATE_SUCCEEDED", "order": "LIST_ORDER_WORST_FIRST"},
    "failed": {"state": "INSPECTION_STATE_FAILED"},
    "one manhole": {"manhole": "MH-1"},
    "one reference": {"reference": "WO-1"},
}

# Both end after the frame that shows the thing has been painted.
PAINTED = "const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));"
TIME_TO_SHOW = f"""{PAINTED}
window.shown = (async () => {{
  const find = (selector) => document.querySelector(selector);
  while (!find("tbody tr") && !find(".still img")?.naturalWidth) await painted();
  await painted();
  return performance.now();
}})();"""
TIME_TO_NEXT_KEY_FRAME = f"""() => {{ {PAINTED}
  const picture = () => document.querySelector(".still img");
  const before = picture();
  window.next = new Promise((done) => addEventListener("keydown", async ({{ timeStamp }}) => {{
    do await painted(); while (picture() === before || !picture().naturalWidth);
    done(performance.now() - timeStamp);
  }}, {{ once: true, capture: true }}));
}}"""


def listing(options, out):
    url = options.database_url
    with Server(out, role="gateway", environment={"PIPESIGHT_DATABASE_URL": url} if url else {}) as server:
        with closing(Store(server.data, database_url=url)) as store:
            seed_many(store, "archive", options.archive)
            if url:  # As autovacuum would have done, over the years that an archive takes.
                with store.database.reading() as connection:
                    connection.execution_options(isolation_level="AUTOCOMMIT").exec_driver_sql(
                        "VACUUM ANALYZE"
                    )
        stub = InspectionServiceStub(server.channel())
        full, empty = (
            partial(stub.ListInspections, metadata=bearer(server.token(one))) for one in ("archive", "empty")
        )
        lists = {what: call(full, ListInspectionsRequest(**fields)) for what, fields in LISTS.items()}
        costs = interleaved(lists | {"floor": call(empty, ListInspectionsRequest())}, REPEATS)
    floor = costs.pop("floor")
    for what in dict.fromkeys(["newest first", max(costs, key=lambda what: costs[what].wall)]):
        title = what if what == "newest first" else f"the slowest of {len(LISTS)} kinds ({what})"
        verdict = f"Under {MOST_LIST_MS} ms", 1000 * costs[what].wall < MOST_LIST_MS
        yield Row(
            f"A list of 100 among {options.archive:,}: {title}",
            costs[what],
            f"An empty project: {floor}",
            *verdict,
        )


def console(options, out):
    with Server(out, role="gateway") as server:
        with closing(Store(server.data)) as store:
            names = seed_surveys(store, out, FINDINGS)
            seed_many(store, "queue", QUEUE)
        with chromium() as browser, signed_in(browser, server.url, server.token("queue")) as page:
            page.add_init_script(TIME_TO_SHOW)
            queue, one, many = (time_to_show(page, f"{server.url}/#/{name}") for name in ("", *names))
            accept = time_to_next_key_frame(page)
            assert not page.errors, page.errors
    for what, taken, beside, most in (
        (f"Opening a queue of {QUEUE:,}", queue, f"Opening one finding: {one:.0f} ms", MOST_OPEN_MS),
        (f"Opening {FINDINGS} findings", many, f"Opening one finding: {one:.0f} ms", MOST_OPEN_MS),
        ("From accepting one of them to the next key frame", accept, "", MOST_KEY_FRAME_MS),
    ):
        yield Row(what, f"{taken:.0f} ms", beside, f"Under {most} ms", taken < most)


def time_to_show(page, address):
    times = []
    for _ in range(REPEATS):
        page.goto("about:blank")
        time.sleep(SECONDS_A_KEY)  # For the page before to be torn down.
        page.goto(address)
        times.append(page.evaluate("shown"))
    return statistics.median(times)


def time_to_next_key_frame(page):
    times = []
    for _ in range(40):
        time.sleep(SECONDS_A_KEY)
        page.evaluate(TIME_TO_NEXT_KEY_FRAME)
        page.keyboard.press("a")
        times.append(page.evaluate("next"))
    return statistics.median(times)


def seed_surveys(store, folder, findings):
    """Each key frame is as large as a real one of 720 by 540."""
    grain = np.random.default_rng(1).integers(0, 256, (135, 180, 3), np.uint8)
    Image.fromarray(grain).resize((720, 540)).save(picture := io.BytesIO(), "JPEG", quality=75)
    clip, names = write_clip(folder / "clip.mp4", [grain[:48, :64].copy()] * 4, 1), []
    for count in (1, findings):
        result = analysed(
            *(found(LABELS[n % 5], 7 * n, 7 * n + 4, at=n) for n in range(count)), seconds=7 * count
        )
        result.score_tracks.add(
            end=result.video.duration, scores=np.random.default_rng(2).random(21 * count).round(3)
        )
        for second in range(7 * count):
            result.distance_track.add(
                time={"seconds": second}, distance={"value": round(second / 7, 2), "unit": 1}
            )
        names.append(seed(store, "queue", result, clip, picture.getvalue()))
    return names

"""The review console in real Chromium, and the lists behind it. Its results are written by hand.

python benchmarks/console.py [--queue 10000] [--findings 500] [--archive 100000] [--database-url URL]
"""

import argparse
import io
import statistics
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
from PIL import Image

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from browser import chromium, signed_in
from clips import write_clip
from gateway_server import Server
from pipesight.v1.inspection_service_pb2 import ListInspectionsRequest
from pipesight_services.gateway.store.store import Store
from seeded_store import LABELS, analysed, found, seed, seed_many

MOST_KEY_FRAME_MS, MOST_OPEN_MS, MOST_LIST_MS = 100, 1000, 50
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


def report(what, milliseconds, most):
    median, worst = statistics.median(milliseconds), max(milliseconds)
    verdict = "" if most is None else f"target {most}: {'met' if median < most else 'MISSED'}"
    print(f"{what:52} median {median:6.1f} ms, worst {worst:6.1f} ms  {verdict}", flush=True)
    return most is None or median < most


def time_lists(server, token):
    client, met = server.client(token), []
    for what, fields in {"floor: a project with none": {}, **LISTS}.items():
        caller = client if what in LISTS else server.client(server.token("empty"))
        times = []
        for _ in range(REPEATS + 1):
            start = time.perf_counter()
            caller._call(caller._stub.ListInspections, ListInspectionsRequest(**fields))
            times.append(1000 * (time.perf_counter() - start))
        met.append(report(f"list of 100, {what}", times[1:], MOST_LIST_MS if what in LISTS else None))
    return met


def time_to_show(page, address):
    times = []
    for _ in range(REPEATS):
        page.goto("about:blank")
        time.sleep(SECONDS_A_KEY)  # For the page before to be torn down.
        page.goto(address)
        times.append(page.evaluate("shown"))
    return times


def time_console(server, token, names, settings):
    with chromium() as browser, signed_in(browser, server.url, token) as page:
        page.add_init_script(TIME_TO_SHOW)
        openings = [
            (f"open a queue of {settings.queue:,}", "", MOST_OPEN_MS),
            ("floor: open 1 finding", names[0], None),
            (f"open {settings.findings} findings", names[1], MOST_OPEN_MS),
        ]
        met = [
            report(what, time_to_show(page, f"{server.url}/#/{name}"), most) for what, name, most in openings
        ]
        times = []
        for _ in range(min(40, settings.findings - 1)):
            time.sleep(SECONDS_A_KEY)
            page.evaluate(TIME_TO_NEXT_KEY_FRAME)
            page.keyboard.press("a")
            times.append(page.evaluate("next"))
        assert not page.errors, page.errors
        return [
            *met,
            report(f"accept, to the next key frame, among {settings.findings}", times, MOST_KEY_FRAME_MS),
        ]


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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--queue", type=int, default=10_000)
    parser.add_argument("--findings", type=int, default=500)
    parser.add_argument("--archive", type=int, default=100_000)
    parser.add_argument("--database-url", help="An empty PostgreSQL database, in place of SQLite.")
    settings = parser.parse_args()
    environment = {"PIPESIGHT_DATABASE_URL": settings.database_url} if settings.database_url else {}
    with (
        tempfile.TemporaryDirectory() as name,
        Server(Path(name), role="gateway", environment=environment) as server,
    ):
        with closing(Store(server.data, database_url=settings.database_url)) as store:
            names = seed_surveys(store, Path(name), settings.findings)
            seed_many(store, "queue", settings.queue)
            seed_many(store, "archive", settings.archive)
            if settings.database_url:  # As autovacuum would have done, over the years that an archive takes.
                with store.database.reading() as connection:
                    connection.execution_options(isolation_level="AUTOCOMMIT").exec_driver_sql(
                        "VACUUM ANALYZE"
                    )
        print(f"Lists over gRPC, among {settings.archive:,} inspections")
        met = time_lists(server, server.token("archive"))
        print("In Chromium, from the address or the key press to the painted frame")
        met += time_console(server, server.token("queue"), names, settings)
    sys.exit(not all(met))


if __name__ == "__main__":
    main()

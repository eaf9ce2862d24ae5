"""How many findings get the right distance, on simulated surveys with varied overlays.

python benchmarks/counter_accuracy.py [--fonts FOLDER] [--seed N] [--count N]

A distance is right if it is within 0.15 m (half a foot) of the true counter at the finding's key frame, or
at a stop within the finding, and its unit is the screen's, or unspecified where the screen shows none.
"""

import argparse
import hashlib
import re
from collections import Counter
from pathlib import Path

import numpy as np

from inputs import CACHE
from pipesight_models.simulation import SurveySettings, SurveyTruth, truth_path, write_survey
from pipesight_models.simulation.fonts import font_files
from pipesight_models.simulation.overlay import METRES_PER_UNIT
from pipesight_models.simulation.varied_overlay import VariedOverlay
from pipesight_services.inference.backend import open_backend
from pipesight_services.inference.bundle import Bundle
from pipesight_services.inspection.pipeline import Pipeline

SIZES = ((720, 480), (640, 480), (1280, 720), (720, 576), (352, 288))
TOLERANCE_METRES = 0.15
LEAST_RIGHT, MOST_WRONG = 0.95, 0.01


def survey(seed, fonts):
    """The video, its truth and its overlay. It is rendered once."""
    width, height = SIZES[seed % len(SIZES)]
    scenes = ("reset",) if seed % 4 == 0 else ()
    settings = SurveySettings(45, width, height, fps=1, defect_count=3, scenes=scenes, fonts=fonts)
    video = CACHE / "overlays" / f"{seed}-{hashlib.sha256(repr(settings).encode()).hexdigest()[:8]}.mp4"
    if not truth_path(video).exists():
        write_survey(video, seed, settings)
    return video, SurveyTruth.load(truth_path(video)), VariedOverlay(seed, width, height, fonts)


def verdict(finding, unit, truth, overlay):
    if finding.distance is None:
        return "absent"
    metres = METRES_PER_UNIT[truth.distance_unit]
    if unit is not None and unit.value != metres:
        return "wrong"
    times, values = np.array(truth.distances).T
    if finding.end_distance is not None:  # Each end must be a place where it was in view.
        seen = np.concatenate(
            [values[(times > one.start - 1) & (times < one.end + 1)] for one in finding.sightings]
        )
        error = max(np.abs(seen - end).min() for end in (finding.distance, finding.end_distance))
    else:
        best = finding.best
        stands = (times >= best.start) & (times <= best.end) & (np.interp(times + 2, times, values) == values)
        error = np.abs(
            np.append(values[stands], np.interp(best.key_time, times, values)) - finding.distance
        ).min()
    if error * metres > TOLERANCE_METRES:
        return "wrong"
    shows_unit = not re.search(r"\}$", overlay.spelling)
    return "unit missed" if shows_unit and unit is None else "right"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fonts", type=Path, help="by default the system's")
    parser.add_argument("--seed", type=int, default=940_000)
    parser.add_argument("--count", type=int, default=50)
    options = parser.parse_args()
    fonts, bundle = font_files(options.fonts), Bundle.open()
    pipeline = Pipeline.local(bundle, open_backend(bundle))

    total = Counter()
    for seed in range(options.seed, options.seed + options.count):
        video, truth, overlay = survey(seed, fonts)
        analysis = pipeline.analyze(video)
        verdicts = Counter(verdict(one, analysis.distances.unit, truth, overlay) for one in analysis.findings)
        total += verdicts
        font = overlay.font.name if overlay.font else "built in"
        print(
            seed, f"{analysis.video.height}p", font, repr(overlay.counter(8.24)), dict(verdicts), flush=True
        )
    count = total.total()
    print(f"{count} findings:", ", ".join(f"{name} {n} ({n / count:.1%})" for name, n in total.most_common()))
    met = count and total["right"] >= LEAST_RIGHT * count and total["wrong"] < MOST_WRONG * count
    print(f"Target: {LEAST_RIGHT:.0%} right, under {MOST_WRONG:.0%} wrong: {'met' if met else 'MISSED'}")


if __name__ == "__main__":
    main()

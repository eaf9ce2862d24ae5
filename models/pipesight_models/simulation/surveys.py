"""Simulated survey videos, with their truth."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from pipesight_models.simulation.above_ground import Street, title_card
from pipesight_models.simulation.chance import Chance
from pipesight_models.simulation.imaging import Imager
from pipesight_models.simulation.overlay import METRES_PER_UNIT, Overlay
from pipesight_models.simulation.plan import Plan, plan_survey
from pipesight_models.simulation.scene import Scene, defect_box
from pipesight_models.simulation.scenes import TrueScene
from pipesight_models.simulation.settings import SurveySettings
from pipesight_models.simulation.truth import (
    SurveyTruth,
    TrueBox,
    TrueInterval,
    truth_path,
    write_folder_truth,
)
from pipesight_models.simulation.varied_overlay import VariedOverlay
from pipesight_models.simulation.wear import WornCamera
from pipesight_services.arrays import Array, Image
from pipesight_services.errors import InputError
from pipesight_services.video.info import SIMULATED_TAG

_TRUTH_RATE = 3
_RATE_FACTOR = 24
_BOX_GRID_WIDTH = 160


def write_survey(video_path: Path, seed: int, settings: SurveySettings) -> SurveyTruth:
    """Write an H.264 MP4 and, beside it, `<stem>.truth.json`."""
    plan = plan_survey(seed, settings)
    scene = Scene(seed, plan.layout, settings.textures, settings.material)
    size = (settings.width, settings.height)
    overlay = Overlay(seed, *size) if settings.fonts is None else VariedOverlay(seed, *size, settings.fonts)
    imager = Imager(seed, scene, *size)
    worn = WornCamera(seed, *size) if settings.rough else None
    try:
        video_path.parent.mkdir(parents=True, exist_ok=True)
        # The truth is written last, so that its presence means the video is whole.
        truth_path(video_path).unlink(missing_ok=True)
        frames = _frames(seed, plan, imager, worn, overlay, settings)
        _encode(video_path, frames, settings, worn.quality if worn else _RATE_FACTOR)
    except (OSError, av.FFmpegError) as error:
        raise InputError(f"{video_path}: cannot write the video ({error.strerror})") from error
    duration, unit = plan.end - plan.start, METRES_PER_UNIT[overlay.unit]
    intervals = _intervals(plan, scene, unit, settings.height / settings.width)
    if settings.stutter:
        times = np.array(_recorded_frames(seed, duration, settings)) / settings.fps
        intervals = (_from_first_frame(one, times) for one in intervals)
    truth = SurveyTruth(
        video=video_path.name,
        seed=seed,
        duration=round(duration, 3),
        distance_unit=overlay.unit,
        intervals=tuple(intervals),
        distances=tuple(
            (round(time, 3), round(_counter(plan, plan.start + time) / unit, 3))
            for time in _ticks(0, duration, _TRUTH_RATE)
        ),
        scenes=tuple(
            TrueScene(one.name, round(one.start - plan.start, 3), round(one.end - plan.start, 3))
            for one in sorted(plan.scenes, key=lambda one: one.start)
        ),
    )
    truth.save(truth_path(video_path))
    return truth


def write_surveys(
    folder: Path,
    count: int,
    seed: int,
    settings: SurveySettings,
    on_progress: Callable[[int, int], None] | None = None,
) -> list[SurveyTruth]:
    """Add the surveys of `count` seeds from `seed` up to a folder, keeping those already there.

    `on_progress` gets the number done and `count` after each survey.
    """
    if count < 1:
        raise InputError(f"count must be at least 1, not {count}")
    truths = []
    for survey_seed in range(seed, seed + count):
        video = folder / f"survey-{survey_seed}.mp4"
        written = video.is_file() and truth_path(video).is_file()
        truths.append(
            SurveyTruth.load(truth_path(video)) if written else write_survey(video, survey_seed, settings)
        )
        if on_progress is not None:
            on_progress(len(truths), count)
    write_folder_truth(folder)
    return truths


def _ticks(start: float, end: float, rate: float) -> Iterator[float]:
    return (tick / rate for tick in range(math.ceil(start * rate), math.ceil(end * rate)))


def _recorded_frames(seed: int, duration: float, settings: SurveySettings) -> list[int]:
    count = math.ceil(duration * settings.fps)
    if not settings.stutter:
        return list(range(count))
    chance = Chance(seed, "stutter")
    longest, numbers = chance.between(1.5, 6), [0]
    while numbers[-1] < count - 1:
        gap = max(int(chance.scale(0.25, longest) * settings.fps), 1)
        numbers.append(min(numbers[-1] + gap, count - 1))
    return numbers


def _from_first_frame(interval: TrueInterval, times: Array) -> TrueInterval:
    """Until then, the video still shows a picture from before the defect."""
    within = times[(interval.start <= times) & (times < interval.end)]
    return replace(interval, start=round(float(within[0]), 3)) if len(within) else interval


def _counter(plan: Plan, time: float) -> float:
    return plan.metres(plan.motion.pose(time).z, time)


def _frames(
    seed: int,
    plan: Plan,
    imager: Imager,
    worn: WornCamera | None,
    overlay: Overlay | VariedOverlay,
    settings: SurveySettings,
) -> Iterator[tuple[int, Image]]:
    size = (settings.width, settings.height)
    street = Street(seed, *size) if "street" in settings.scenes else None
    bare = picture = np.zeros((*size[::-1], 3), np.uint8)
    for number in _recorded_frames(seed, plan.end - plan.start, settings):
        video_time = number / settings.fps
        time = plan.start + video_time
        playing = scene.name if (scene := plan.scene(time)) else None
        if playing == "title-card":
            picture = title_card(seed, *size)
        elif playing != "freeze":
            if street and playing == "street":
                bare = street.photograph(time)
            elif playing != "frozen-camera":
                bare = imager.photograph(plan.motion.pose(time), time, plan.motion.turn_rate(time))
            picture = worn.spoil(bare, video_time) if worn else bare.copy()
            if not worn or worn.shows_text:
                overlay.draw(picture, _counter(plan, time), plan.caption(time), video_time)
        yield number, picture


def _encode(
    path: Path, frames: Iterable[tuple[int, Image]], settings: SurveySettings, rate_factor: int
) -> None:
    with path.open("wb") as file, av.open(file, "w", format="mp4") as container:
        container.metadata["comment"] = SIMULATED_TAG
        quality = {"b": str(settings.bit_rate)} if settings.bit_rate else {"crf": str(rate_factor)}
        rate = Fraction(settings.fps).limit_denominator(1001)
        stream = container.add_stream("libx264", rate, {"preset": "superfast", **quality})
        codec = stream.cctx
        codec.width, codec.height, codec.pix_fmt = settings.width, settings.height, "yuv420p"
        # x264's output depends on its thread count, which would otherwise follow the machine.
        codec.thread_count = 1
        for number, picture in frames:
            planes: Array = cv2.cvtColor(picture, cv2.COLOR_RGB2YUV_I420)
            frame = av.VideoFrame.from_ndarray(planes, format="yuv420p")
            frame.pts = number
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def _intervals(plan: Plan, scene: Scene, unit: float, aspect: float) -> Iterator[TrueInterval]:
    grid = (_BOX_GRID_WIDTH, round(_BOX_GRID_WIDTH * aspect))
    for index, sighting in enumerate(plan.sightings):
        start, end = max(sighting.start, plan.start) - plan.start, min(sighting.end, plan.end) - plan.start
        boxes, last_pose, box = [], None, None
        for time in _ticks(start, end, _TRUTH_RATE):
            if (pose := plan.motion.pose(plan.start + time)) != last_pose:
                last_pose, box = pose, defect_box(scene.look(pose, *grid), index)
            if box is not None:
                left, top, right, bottom = (round(side, 4) for side in box)
                boxes.append(TrueBox(round(time, 3), (left, top, right, bottom)))
        defect = sighting.defect
        yield TrueInterval(
            label=defect.label,
            form=defect.form,
            start=round(start, 3),
            end=round(end, 3),
            logged=round(sighting.logged - plan.start, 1),
            stopped=sighting.stopped,
            distance=round(plan.metres(defect.z, sighting.start) / unit, 2),
            clock=round(defect.clock * 6 / math.pi) % 12 or 12,
            boxes=tuple(boxes),
        )

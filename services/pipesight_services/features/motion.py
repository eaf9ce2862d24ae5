"""Camera motion and pose from the pictures alone: the stand-in for PipeSPO's visual odometry network."""

import cv2
import numpy as np

from pipesight_services.arrays import Floats, Image

MOVEMENT_NAMES = ("pan", "tilt", "roll", "forward", "flow", "change", "hold")
POSE_NAMES = ("bore_across", "bore_down", "bore_depth", "bore_share")
MOTION_NAMES = (*MOVEMENT_NAMES, *POSE_NAMES)
STILL = np.zeros(len(MOVEMENT_NAMES), np.float32)

SAME_PICTURE = 1.0
"""Below this change, in grey levels, two pictures differ only by sensor and codec noise."""
CLEAR_CHANGE = 2.0

_SIDE = 56
_FIT_STRIDE = 4
_OVERLAP_BONUS = 0.3
FLOW_UNIT = 0.02  # Of the picture, per step: where the features turn from linear to logarithmic.


def thumbnail(image: Image) -> Image:
    return cv2.resize(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)


def change_between(earlier: Image, later: Image) -> float:
    """The mean difference of two thumbnails without its largest tenth, where a caption or a ripple falls."""
    difference = cv2.blur(cv2.subtract(earlier, later, dtype=cv2.CV_32F), (3, 3))
    kept = difference.size * 9 // 10
    return float(np.partition(np.abs(difference), kept, axis=None)[:kept].mean())


def pose(picture: Image) -> Floats:
    """Where the dark bore of the pipe lies in a thumbnail, and how plain it is. A wall view has none."""
    # Closing removes dark text panels and cracks, which are thin beside the bore.
    closed = cv2.morphologyEx(picture, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    light = cv2.GaussianBlur(closed.astype(np.float32), (0, 0), 2) / max(float(closed.mean()), 1.0)
    darkest = float(light.min())
    moments = cv2.moments(np.maximum(darkest + 0.15 - light, 0))
    across, down = (4 * (moments[name] / moments["m00"] / (_SIDE - 1) - 0.5) for name in ("m10", "m01"))
    return np.array([across, down, 4 * (0.6 - darkest), 8 * np.mean(light < 0.5)], np.float32)


class MovementMeter:
    """Not for two threads at once."""

    def __init__(self) -> None:
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._flow.setFinestScale(0)
        self._grid = (slice(_FIT_STRIDE // 2, None, _FIT_STRIDE),) * 2
        y, x = (axis[self._grid].ravel() / _SIDE - 0.5 for axis in np.mgrid[:_SIDE, :_SIDE])
        one, zero = np.ones_like(x), np.zeros_like(x)
        # The flow that a unit of pan, tilt, roll and forward travel would cause at each grid point.
        self._basis = np.stack([np.stack([one, zero, -y, x], 1), np.stack([zero, one, x, y], 1)], 1)

    def measure(self, earlier: Image, later: Image, steps: int) -> Floats:
        """Movement per step, between two thumbnails that are `steps` apart."""
        guess = np.full((_SIDE, _SIDE, 2), _coarse_shift(earlier, later), np.float32)
        field = self._flow.calc(_detail(earlier), _detail(later), guess)
        flow = field[self._grid].reshape(-1, 2) / _SIDE
        weights = np.ones(len(flow))
        for _ in range(3):  # Reweighting sets aside what does not move with the pipe: text and water.
            weighted = (self._basis * weights[:, None, None]).reshape(-1, 4).T
            fit = np.linalg.solve(weighted @ self._basis.reshape(-1, 4), weighted @ flow.ravel())
            weights = 1 / (np.linalg.norm(self._basis @ fit - flow, axis=1) + FLOW_UNIT / 4)
        rates = np.array([*fit, np.linalg.norm(flow, axis=1).mean()]) / steps
        # Change is not divided by time: seconds apart, flow fails, and it alone shows that the camera moved.
        change = np.log(max(change_between(earlier, later) / SAME_PICTURE, 1.0))
        return np.array([*np.arcsinh(rates / FLOW_UNIT), change, np.log(steps) / 2], np.float32)


def _coarse_shift(earlier: Image, later: Image) -> Floats:
    """A brisk pan moves the picture by half its width in a step, which is too far for optical flow."""
    first, second = (cv2.pyrDown(picture).astype(np.float32) for picture in (earlier, later))
    side = len(first)
    reach = side // 2
    # Which rows, or columns, of each picture lie in the overlap at each shift.
    moved = np.add.outer(np.arange(-reach, reach + 1), np.arange(side))
    in_first = ((moved >= 0) & (moved < side)).astype(np.float32)
    in_second = in_first[::-1].copy()
    count = np.outer(in_first.sum(axis=1), in_first.sum(axis=1))
    mean_first, square_first = in_first @ np.stack([first, first**2]) @ in_first.T / count
    mean_second, square_second = in_second @ np.stack([second, second**2]) @ in_second.T / count
    padded = cv2.copyMakeBorder(second, reach, reach, reach, reach, cv2.BORDER_CONSTANT)
    covariance = cv2.matchTemplate(padded, first, cv2.TM_CCORR) / count - mean_first * mean_second
    variance_first, variance_second = square_first - mean_first**2, square_second - mean_second**2
    correlation = covariance / np.sqrt((variance_first + 4) * (variance_second + 4))
    # A small overlap matches by chance more easily.
    best = cv2.minMaxLoc(correlation + _OVERLAP_BONUS * count / side**2)[3]
    return np.array([2.0 * (place - reach) for place in best])


def _detail(picture: Image) -> Image:
    """The lamp travels with the camera, so its glow would read as standing still."""
    return cv2.addWeighted(picture, 3, cv2.blur(picture, (11, 11)), -3, 128)

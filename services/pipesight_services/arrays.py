"""Names for the array types that cross module boundaries."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.floating[Any]]
Image = NDArray[Any]
"""RGB, uint8, (height, width, 3); a batch adds a leading axis. OpenCV's stubs do not keep the dtype."""

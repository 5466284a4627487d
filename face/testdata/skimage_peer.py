"""Times scikit-image on the work of BenchmarkDescriptors, in ns an image on one core.

The lbp figure covers the patterns at both radii and leaves out their histograms.
"""

import timeit
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray
from skimage import feature

HOG_CELLS = 12
LBP_RADII = (1, 3)


def lbp(image: NDArray[np.uint8]) -> None:
    for radius in LBP_RADII:
        feature.local_binary_pattern(image, 8, radius, "nri_uniform")


def hog(image: NDArray[np.uint8]) -> None:
    cell = image.shape[0] // HOG_CELLS
    feature.hog(image, 9, (cell, cell), (2, 2), "L2-Hys")


def grainy_waves(side: int) -> NDArray[np.uint8]:
    y, x = np.mgrid[:side, :side]
    grain = np.random.default_rng(1).integers(0, 4, (side, side))
    return np.asarray(128 + 90 * np.sin(x / 7) * np.cos(y / 9) + grain, dtype=np.uint8)


def nanoseconds(job: Callable[[], None]) -> float:
    return float(np.median(timeit.repeat(job, number=5, repeat=9))) / 5 * 1e9


def main() -> None:
    for descriptor in (lbp, hog):
        for side in (64, 250):
            time = nanoseconds(partial(descriptor, grainy_waves(side)))
            print(f"{descriptor.__name__}/{side}\t{time:.0f} ns/op")


if __name__ == "__main__":
    main()

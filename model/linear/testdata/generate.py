"""Write sklearn.json: small synthetic views and scikit-learn's directions for them.

Run it in this folder, with NumPy and scikit-learn installed.
"""

import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.cross_decomposition import CCA, PLSSVD
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

DIRECTIONS = 3


def rows(matrix: NDArray[np.float64]) -> list[list[float]]:
    return [[round(float(value), 7) for value in row] for row in matrix]


def main() -> None:
    rng = np.random.default_rng(0)
    label = rng.permutation(np.repeat(np.arange(5), [4, 6, 8, 10, 12]))
    hidden = rng.normal(size=(5, 4))[label] + 0.5 * rng.normal(size=(len(label), 4))
    a, b = (
        np.round(
            hidden @ rng.normal(size=(4, width))
            + rng.normal(3, 0.7, size=(len(label), width)),
            2,
        )
        for width in (7, 5)
    )
    lda = LinearDiscriminantAnalysis(solver="eigen").fit(a, label)
    cca = CCA(DIRECTIONS, scale=False, max_iter=100_000, tol=1e-20).fit(a, b)
    pls = PLSSVD(DIRECTIONS, scale=False).fit(a, b)
    directions = {
        "pca": [PCA(DIRECTIONS).fit(a).components_],
        "pca of five rows": [PCA(DIRECTIONS).fit(a[:5]).components_],
        "lda": [lda.scalings_.T[:DIRECTIONS]],
        "cca": [cca.x_rotations_.T, cca.y_rotations_.T],
        "pls": [pls.x_weights_.T, pls.y_weights_.T],
    }
    fixture = {
        "label": label.tolist(),
        "views": [rows(a), rows(b)],
        "directions": {
            name: [rows(view) for view in views] for name, views in directions.items()
        },
    }
    Path("sklearn.json").write_text(json.dumps(fixture, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()

"""Writes the NumPy and MATLAB fixtures beside this file. Needs NumPy and SciPy.

Most hold the same data: rows 0 1 2 / 3 4 5 / 6 7 8 / 9 10 11, labelled 1 1 2 2.
"""

from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse

HERE = Path(__file__).parent
X = np.arange(12.0).reshape(4, 3)
Y = np.array([1, 1, 2, 2])


def cell(*items: Any) -> Any:
    cells = np.empty(len(items), dtype=object)
    for i, item in enumerate(items):
        cells[i] = item
    return cells


def mat(name: str, compress: bool = True, **arrays: Any) -> None:
    scipy.io.savemat(HERE / f"{name}.mat", arrays, do_compression=compress)


def npz(name: str, /, **arrays: Any) -> None:
    np.savez_compressed(HERE / f"{name}.npz", **arrays)


np.save(HERE / "fortran.npy", np.asfortranarray(X.astype(">f8")))
np.save(HERE / "labels.npy", Y.astype("f4").reshape(4, 1))
np.save(HERE / "vector.npy", X[1].astype("f2"))

TYPES = [
    "f2",
    ">f2",
    "f4",
    ">f4",
    "f8",
    "i1",
    ">i2",
    "i4",
    "i8",
    "u1",
    "u2",
    ">u4",
    "u8",
]
npz(
    "types",
    **{f"x_{i}": X.astype(t) for i, t in enumerate(TYPES)},
    label=Y.astype("S1"),
)
npz(
    "text",
    x=X,
    label=np.array(["007", "7", "Zoë", "Zoë"], ">U3"),
    view=[-15.0, 22.5, -30, 0],
    name=Y + 2**60,
)
npz("unnamed", arr_0=X, arr_1=Y)
npz("split", x_train=X, y_train=Y, x_test=X[:2], y_test=Y[:2])
npz("onehot", X=X, Y=np.eye(3)[Y], other=X, landmarks=X)
npz(
    "pickled",
    x=X,
    label=Y.astype(object),
    extra=X.astype(complex),
    fields=np.zeros(4, "i4,f4"),
)
npz("nan", x_a=X, x_b=np.where(X == 7, np.nan, X), label=Y)
npz(
    "images",
    x=np.arange(60).reshape(1, 3, 4, 5) / 255,
    landmarks=[[[1, 2], [3, 4]]],
    deep=np.arange(4).reshape(1, 2, 2) * 1000,
)
scipy.sparse.save_npz(HERE / "sparse.npz", scipy.sparse.csr_matrix(X))

mat(
    "rows",
    compress=False,
    fea=X,
    gnd=Y.astype("u1").reshape(4, 1),
    note="text",
    z=X * 1j,
)
mat("columns", X=X.T, Y=Y.astype("f8"))
mat("sparse", compress=False, X=scipy.sparse.csc_matrix(X), y=Y)
mat(
    "struct",
    compress=False,
    s={
        "data": X,
        "labels": cell("1", "1", "2", "2"),
        "name": np.array(["a", "bé", "c", "d"]),
    },
)
mat(
    "cells",
    compress=False,
    X=cell(X.T, np.where(X < 3, np.nan, X)[:, :2].T),
    truelabel=cell(Y, Y),
)
mat("numbered", X1=X.T, X2=X.T[:2])
mat("square", X=X[:3], Y=Y[:3])
mat("images", images=np.arange(24, dtype="u1").reshape(4, 2, 3).transpose(1, 2, 0), Y=Y)

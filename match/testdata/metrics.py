"""Writes metrics.json: scikit-learn's metrics on small lists of tied scores."""

import json
from pathlib import Path

import numpy as np
from sklearn.metrics import average_precision_score, roc_auc_score, roc_curve

random = np.random.default_rng(0)
lines = []
for size, levels, gap in [(6, 1, 0), (9, 2, 0), (12, 3, 4), (25, 4, 1), (40, 6, 2), (30, 64, 9)]:
    same = np.arange(size) % 3 == 0
    scores = (random.integers(levels, size=size) + gap * same) / 128
    far, tar, thresholds = roc_curve(same, scores, drop_intermediate=False)
    case = {
        "scores": scores.tolist(),
        "same": same.tolist(),
        "far": far.tolist(),
        "tar": tar.tolist(),
        "thresholds": thresholds[1:].tolist(),
        "auc": roc_auc_score(same, scores),
        "precision": average_precision_score(same, scores),
    }
    lines.append(json.dumps(case))
Path(__file__).with_suffix(".json").write_text("[\n" + ",\n".join(lines) + "\n]\n")

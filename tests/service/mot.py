"""MOTChallenge's files and scores. On the two sequences here, they equal py-motmetrics'."""

from collections import Counter, defaultdict

import numpy as np
from scipy.optimize import linear_sum_assignment


def read(path):
    """Returns (id, box, score) by frame, from 0 on. The pictures are 640x480."""
    frames = defaultdict(list)
    for frame, number, x, y, width, height, score, *_ in np.loadtxt(path, delimiter=","):
        box = {"x": x / 640, "y": y / 480, "width": width / 640, "height": height / 480}
        frames[int(frame) - 1].append((int(number), box, score))
    return frames


def overlap(a, b):
    def shared(start, size):
        return max(0, min(a[start] + a[size], b[start] + b[size]) - max(a[start], b[start]))

    both = shared("x", "width") * shared("y", "height")
    return both / (a["width"] * a["height"] + b["width"] * b["height"] - both)


def best_pairs(gains):
    rows, columns = sorted({r for r, _ in gains}), sorted({c for _, c in gains})
    table = np.reshape(
        [gains.get((r, c), 0) for r in rows for c in columns], (len(rows), len(columns))
    )
    chosen = zip(*linear_sum_assignment(table, maximize=True), strict=True)
    return [(rows[r], columns[c]) for r, c in chosen if table[r, c] > 0]


def tally(frames):
    """Takes each frame's true and found boxes, both by id. Tallies can be added."""
    counts, partners, shared = Counter(), {}, Counter()
    for truth, found in frames:
        fits = {(t, f): overlap(truth[t], found[f]) for t in truth for f in found}
        fits = {pair: fit for pair, fit in fits.items() if fit >= 0.5}
        shared.update(fits.keys())
        kept = {f: t for t, f in reversed(partners.items()) if (t, f) in fits}
        free = {
            p: 100 + v for p, v in fits.items() if p[1] not in kept and p[0] not in kept.values()
        }
        new = best_pairs(free)
        counts["switches"] += sum(partners.get(t, f) != f for t, f in new)
        partners.update(new)
        counts.update(true=len(truth), found=len(found), matched=len(kept) + len(new))
    counts["identified"] = sum(shared[pair] for pair in best_pairs(shared))
    return counts


def scores(counts):
    """Returns them in percent."""
    boxes = counts["true"] + counts["found"]
    errors = boxes - 2 * counts["matched"] + counts["switches"]
    return {"MOTA": 100 * (1 - errors / counts["true"]), "IDF1": 200 * counts["identified"] / boxes}

"""Detections that a test makes up, as the `objects` stage reads them."""

import itertools
import json

FPS = 25


def box(x, y, size=0.1, label="car", score=0.9):
    """Returns a square around that centre."""
    place = {"x": x - size / 2, "y": y - size / 2, "width": size, "height": size}
    return {"class": label, "score": score, "box": place}


def drive(*stops, **keys):
    """Returns a frame's objects for each step through the (frame, x, y) of `stops`."""
    frames = [[] for _ in range(stops[0][0])]
    for (first, x0, y0), (last, x1, y1) in itertools.pairwise(stops):
        for step in range(last - first):
            share = step / (last - first)
            frames.append([box(x0 + (x1 - x0) * share, y0 + (y1 - y0) * share, **keys)])
    return frames


def together(*scenes):
    length = max(map(len, scenes))
    return [
        [o for scene in scenes for each in scene[n : n + 1] for o in each] for n in range(length)
    ]


def shaken(frames, random, amount=0.004):
    def shake(found):
        return found | {"box": {k: v + random.gauss(0, amount) for k, v in found["box"].items()}}

    return [[shake(found) for found in objects] for objects in frames]


def line(frame, objects):
    return json.dumps({"frame": frame, "objects": objects}) + "\n"


def write(path, frames):
    """Leaves out the lines of frames that are None."""
    path.write_text("".join(line(n, found) for n, found in enumerate(frames) if found is not None))
    return {"type": "objects", "file": path}


def source(frames=None, fps=FPS):
    tiny = {"uri": "test://", "width": 32, "height": 24, "fps": fps}
    return tiny | ({"frames": frames} if frames else {})

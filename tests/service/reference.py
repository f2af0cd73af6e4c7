"""Detection as a user's script does it, with FFmpeg, SciPy and ONNX Runtime's module."""

import subprocess

import numpy as np
from scipy import ndimage, special

import video

IMAGENET = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


def frames(path, size, most=100):
    """Returns a video's first frames as RGB."""
    command = [
        *video.FFMPEG,
        "-i",
        path,
        "-vsync",
        "0",
        "-sws_flags",
        "neighbor+accurate_rnd+full_chroma_int",
    ]
    command += ["-frames:v", str(most), "-pix_fmt", "rgb24", "-f", "rawvideo", "-"]
    pixels = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    return np.frombuffer(pixels, np.uint8).reshape(-1, size[1], size[0], 3)


def area(layout, picture_size, size):
    """Returns where the picture goes in the input: x, y, width and height."""
    if "detr" in layout:
        return (0, 0, *size)
    scale = min(np.divide(size, picture_size))
    width, height = (round(side * scale) for side in picture_size)
    if layout in ("yolox", "yunet"):
        return 0, 0, width, height
    return (size[0] - width) // 2, (size[1] - height) // 2, width, height


def tensor(layout, rgb, size):
    x, y, width, height = area(layout, rgb.shape[1::-1], size)
    levels = np.full((size[1], size[0], 3), 0.0 if layout == "yunet" else 114.0)
    for channel in range(3):
        zoom = height / rgb.shape[0], width / rgb.shape[1]
        plane = rgb[..., channel].astype(float)
        scaled = ndimage.zoom(plane, zoom, order=1, mode="nearest", grid_mode=True)
        levels[y : y + height, x : x + width, channel] = scaled.round()
    if layout in ("yolox", "yunet"):
        levels = levels[..., ::-1]
    else:
        levels = (levels / 255 - IMAGENET[0]) / IMAGENET[1] if layout == "detr" else levels / 255
    return levels.transpose(2, 0, 1)[None].astype(np.float32)


def overlap(first, second):
    shared = np.prod(
        np.clip(np.minimum(first, second)[2:] - np.maximum(first, second)[:2], 0, None)
    )
    return shared / (np.prod(first[2:] - first[:2]) + np.prod(second[2:] - second[:2]) - shared)


class Detector:
    def __init__(self, path, layout):
        import onnxruntime  # Only once `models` has found it.

        self._session = onnxruntime.InferenceSession(str(path), providers=["CPUExecutionProvider"])
        self._layout = layout
        self._input = self._session.get_inputs()[0]
        self._size = self._input.shape[:1:-1]

    def _decode(self, outputs):
        """Returns centres and sizes in the input's pixels, and a score for each class."""
        if self._layout == "detr":
            boxes = outputs["pred_boxes"][0] * (self._size * 2)
            return boxes, special.softmax(outputs["logits"][0], axis=1)[:, :-1]
        if self._layout == "yolox":
            rows = outputs["output"][0]
            boxes, scores = rows[:, :4], rows[:, 4:5] * rows[:, 5:]
        else:
            boxes, cls, obj = (
                np.vstack([outputs[f"{name}_{stride}"][0] for stride in (8, 16, 32)])
                for name in ("bbox", "cls", "obj")
            )
            scores = np.sqrt(cls.clip(0, 1) * obj.clip(0, 1))
        width, height = self._size
        cells = np.array(
            [(x, y, s) for s in (8, 16, 32) for y in range(height // s) for x in range(width // s)]
        )
        return np.hstack([boxes[:, :2] + cells[:, :2], np.exp(boxes[:, 2:])]) * cells[:, 2:], scores

    def __call__(self, rgb, confidence):
        """Returns (corners in fractions of the picture, class, score) for each object."""
        names = [output.name for output in self._session.get_outputs()]
        given = self._session.run(names, {self._input.name: tensor(self._layout, rgb, self._size)})
        boxes, scores = self._decode(dict(zip(names, given, strict=True)))
        corners = np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2])
        labels, best = scores.argmax(1), scores.max(1)
        kept = []
        for row in sorted(np.flatnonzero(best >= confidence), key=lambda row: -best[row]):
            if self._layout == "detr" or all(
                overlap(corners[row], corners[other])
                <= (0.45 if labels[row] == labels[other] else 0.7)
                for other in kept
            ):
                kept.append(row)
        x, y, width, height = area(self._layout, rgb.shape[1::-1], self._size)
        places = ((corners - [x, y, x, y]) / [width, height, width, height]).clip(0, 1)
        return [(places[row], labels[row], best[row]) for row in kept]


def corners(found):
    """Returns those of an object in a line of results."""
    x, y, width, height = found["box"].values()
    return np.array([x, y, x + width, y + height])

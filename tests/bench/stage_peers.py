"""The OpenCV calls that do what a stage does, to the same planes.

A route is given the stage's keys and a plane. It allocates all that it needs, and returns the
calls that are timed.
"""

import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from stage_cases import Case, Keys

Plane = NDArray[np.uint8]
Calls = list[Callable[[], object]]
Route = Callable[[Keys, Plane], Calls]

TABLE = (255 * np.linspace(0, 1, 256) ** 0.7).astype(np.uint8)
# The first gives edgepipe's bytes, and the second comes within 1 of them.
LINEAR = (cv2.INTER_LINEAR_EXACT, cv2.INTER_LINEAR)
ON_LUMA_ALONE = ("clahe", "equalize", "grayscale", "histogram", "sharpen")
# edgepipe's frames go round a few buffers, so OpenCV's must too, or they would stay in the cache.
BUFFERS = 3


def size_of(plane: Plane) -> tuple[int, int]:
    return plane.shape[1], plane.shape[0]


def blank(plane: Plane, width: int, height: int) -> Plane:
    return np.zeros((height, width, *plane.shape[2:]), np.uint8)


def target_size(keys: Keys, plane: Plane) -> tuple[int, int]:
    step = 2 if plane.shape[2:] == (2,) else 1
    return -(-keys["width"] // step), -(-keys["height"] // step)


def call(function: Callable[..., object], plane: Plane, *arguments: Any, **named: Any) -> Calls:
    return [partial(function, plane, *arguments, dst=plane.copy(), **named)]


def bilateral(keys: Keys, plane: Plane) -> Calls:
    """OpenCV takes no two channels, so it gets U and V apart, and is spared splitting them."""
    arguments = keys["size"], keys["sigma_color"], keys["sigma_space"]
    return [call(cv2.bilateralFilter, part, *arguments)[0] for part in cv2.split(plane)]


def convolve(keys: Keys, plane: Plane) -> Calls:
    return call(cv2.filter2D, plane, -1, np.float32(keys["kernel"]) / keys["divisor"])


def convolve_in_two_passes(keys: Keys, plane: Plane) -> Calls:
    taps = np.float32(keys["kernel"]) / keys["divisor"]
    if np.linalg.matrix_rank(taps) > 1:
        return []
    return call(cv2.sepFilter2D, plane, -1, taps.sum(0), taps.sum(1))


def gaussian(keys: Keys, plane: Plane) -> Calls:
    return call(cv2.GaussianBlur, plane, (keys.get("size", 0),) * 2, keys.get("sigma", 0))


def morphology(keys: Keys, plane: Plane) -> Calls:
    operation, shape = (getattr(cv2, f"MORPH_{keys[k].upper()}") for k in ("operation", "shape"))
    element = cv2.getStructuringElement(shape, (keys["size"],) * 2)
    return call(cv2.morphologyEx, plane, operation, element, iterations=keys["iterations"])


def sharpen(keys: Keys, plane: Plane) -> Calls:
    soft, result, amount = plane.copy(), plane.copy(), keys["amount"]
    blur = partial(cv2.GaussianBlur, plane, (0, 0), keys["sigma"], soft)
    calls: Calls = [blur, partial(cv2.addWeighted, plane, 1 + amount, soft, -amount, 0, result)]
    if "threshold" not in keys:
        return calls
    return [
        *calls,
        partial(cv2.absdiff, plane, soft, soft),
        partial(cv2.threshold, soft, keys["threshold"] - 1, 255, cv2.THRESH_BINARY_INV, soft),
        partial(cv2.copyTo, plane, soft, result),
    ]


def sobel(keys: Keys, plane: Plane, at_once: bool = False) -> Calls:
    gx, gy = (np.zeros(plane.shape, np.int16) for _ in range(2))
    x, y = plane.copy(), plane.copy()
    derive: Calls = [
        partial(cv2.Sobel, plane, cv2.CV_16S, 1, 0, gx, keys["size"]),
        partial(cv2.Sobel, plane, cv2.CV_16S, 0, 1, gy, keys["size"]),
    ]
    scale = [partial(cv2.convertScaleAbs, *pair, keys["scale"]) for pair in ((gx, x), (gy, y))]
    if keys["direction"] == "x":
        return [derive[0], scale[0]]
    if at_once and keys["size"] == 3:
        derive = [partial(cv2.spatialGradient, plane, gx, gy)]
    return [*derive, *scale, partial(cv2.add, x, y, x)]


def clahe(keys: Keys, plane: Plane) -> Calls:
    return call(cv2.createCLAHE(keys["clip_limit"], (keys["tiles"],) * 2).apply, plane)


def histogram(_: Keys, plane: Plane) -> Calls:
    counts = np.zeros((256, 1), np.float32)
    return [partial(cv2.calcHist, [plane], [0], None, [256], [0, 256], counts)]


def threshold(keys: Keys, plane: Plane) -> Calls:
    method = cv2.THRESH_BINARY if "value" in keys else cv2.THRESH_OTSU
    return call(cv2.threshold, plane, keys.get("value", 0), 255, method)


def converted(plane: Plane, code: int) -> Calls:
    return [partial(cv2.cvtColor, plane, code, cv2.cvtColor(plane, code))]


def even(plane: Plane) -> Plane:
    """OpenCV converts no odd size, so it is spared the last row and column."""
    return plane[: plane.shape[0] // 2 * 2, : plane.shape[1] // 2 * 2].copy()


def from_nv12(planes: list[Plane], code: int) -> tuple[Calls, Plane]:
    y = even(planes[0])
    uv = planes[1][: y.shape[0] // 2, : y.shape[1] // 2].copy()
    rgb = cv2.cvtColorTwoPlane(y, uv, code)
    return [partial(cv2.cvtColorTwoPlane, y, uv, code, rgb)], rgb


def through_curves(planes: list[Plane], finds_means: bool = False) -> Calls:
    decode, rgb = from_nv12(planes, cv2.COLOR_YUV2RGB_NV12)
    look_up = partial(cv2.LUT, rgb, np.dstack([TABLE] * 3), rgb)
    means: Calls = [partial(cv2.mean, rgb)] if finds_means else []
    return [*decode, *means, look_up, *converted(rgb, cv2.COLOR_RGB2YUV_I420)]


def crop(keys: Keys, plane: Plane) -> Calls:
    width, height = target_size(keys, plane)
    return call(cv2.copyTo, plane[:height, :width], None)


def resize(keys: Keys, plane: Plane, linear: int) -> Calls:
    method = cv2.INTER_AREA if keys["method"] == "area" else linear
    size = target_size(keys, plane)
    return [partial(cv2.resize, plane, size, blank(plane, *size), 0, 0, method)]


def rotate(keys: Keys, plane: Plane) -> Calls:
    width, height = size_of(plane)
    if keys["angle"] == 90:
        return [partial(cv2.rotate, plane, cv2.ROTATE_90_CLOCKWISE, blank(plane, height, width))]
    if keys["angle"] == 180:
        return call(cv2.rotate, plane, cv2.ROTATE_180)
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), -keys["angle"], 1)
    return call(cv2.warpAffine, plane, matrix, (width, height))


def undistort(keys: Keys, plane: Plane) -> Calls:
    width, height = size_of(plane)
    focus = width / np.radians(keys["field_of_view"])
    camera = np.array([[focus, 0, width / 2], [0, focus, height / 2], [0, 0, 1]])
    maps = cv2.fisheye.initUndistortRectifyMap(
        camera, np.zeros(4), np.eye(3), camera, (width, height), cv2.CV_16SC2
    )
    return call(cv2.remap, plane, *maps, cv2.INTER_LINEAR)


def warp(keys: Keys, plane: Plane) -> Calls:
    size = np.array(size_of(plane), np.float32)
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)
    matrix = cv2.getPerspectiveTransform(np.float32(keys["from"]) * size, corners * size)
    return call(cv2.warpPerspective, plane, matrix, size_of(plane))


def blend(keys: Keys, plane: Plane) -> Calls:
    return call(cv2.addWeighted, plane, 1 - keys["opacity"], cv2.flip(plane, 1), keys["opacity"], 0)


def copied(plane: Plane) -> tuple[Calls, Plane]:
    """A stage leaves its input to other branches, so OpenCV draws on a copy too."""
    result = plane.copy()
    return [partial(cv2.copyTo, plane, None, result)], result


def mask(keys: Keys, plane: Plane) -> Calls:
    copy, result = copied(plane)
    polygons = np.int32(np.array(keys["polygons"]) * size_of(plane))
    if keys["method"] == "fill":
        return [*copy, partial(cv2.fillPoly, result, polygons, (16, 128))]
    hidden = cv2.fillPoly(np.zeros(plane.shape[:2], np.uint8), polygons, 255)
    columns, rows = (-(-side // (32 if plane.ndim == 2 else 16)) for side in size_of(plane))
    means, blocks = blank(plane, columns, rows), plane.copy()
    return [
        *copy,
        partial(cv2.resize, plane, (columns, rows), means, 0, 0, cv2.INTER_AREA),
        partial(cv2.resize, means, size_of(plane), blocks, 0, 0, cv2.INTER_NEAREST),
        partial(cv2.copyTo, blocks, hidden, result),
    ]


def mosaic(_: Keys, plane: Plane, linear: int) -> Calls:
    width, height = plane.shape[1] * 5 // 8, plane.shape[0]
    canvas = blank(plane, 2 * width, height)
    return [
        partial(cv2.resize, picture, (width, height), half, 0, 0, linear)
        for picture, half in ((plane, canvas[:, :width]), (plane.copy(), canvas[:, width:]))
    ]


def text(keys: Keys, plane: Plane) -> Calls:
    copy, result = copied(plane)
    line = plane.shape[0] // 20
    strip = result[:line, : 6 * line]
    font = (cv2.FONT_HERSHEY_SIMPLEX, line / 36, (235, 128), 1 + line // 16, cv2.LINE_AA)
    return [
        *copy,
        partial(cv2.convertScaleAbs, strip, strip, 0.4),
        partial(cv2.putText, result, keys["label"], (0, line * 3 // 4), *font),
    ]


# By a stage's type. The fastest route counts.
FOR_EACH_PLANE: dict[str, list[Route]] = {
    "bilateral": [bilateral],
    "blend": [blend],
    "box": [lambda keys, plane: call(cv2.blur, plane, (keys["size"],) * 2)],
    "canny": [lambda k, plane: [partial(cv2.Canny, plane, k["low"], k["high"], plane.copy())]],
    "clahe": [clahe],
    "convolve": [convolve, convolve_in_two_passes],
    "crop": [crop],
    "equalize": [lambda _, plane: call(cv2.equalizeHist, plane)],
    "flip": [lambda keys, plane: call(cv2.flip, plane, int(keys["direction"] == "horizontal"))],
    "gaussian": [gaussian],
    "grayscale": [lambda _, plane: call(cv2.LUT, plane, TABLE)],
    "histogram": [histogram],
    "levels": [lambda _, plane: call(cv2.LUT, plane, TABLE)],
    "mask": [mask],
    "median": [lambda keys, plane: call(cv2.medianBlur, plane, keys["size"])],
    "morphology": [morphology],
    "mosaic": [partial(mosaic, linear=method) for method in LINEAR],
    "resize": [partial(resize, linear=method) for method in LINEAR],
    "rotate": [rotate],
    "sharpen": [sharpen],
    "sobel": [sobel, partial(sobel, at_once=True)],
    "text": [text],
    "threshold": [threshold],
    "undistort": [undistort],
    "warp": [warp],
}

# By a case's name.
FOR_ALL_PLANES: dict[str, Callable[[list[Plane]], Calls]] = {
    "convert gray to rgba": lambda planes: converted(planes[0], cv2.COLOR_GRAY2RGBA),
    "convert i420 to nv12": lambda planes: [partial(cv2.merge, cv2.split(planes[1]), planes[1])],
    "convert nv12 to rgba": lambda planes: from_nv12(planes, cv2.COLOR_YUV2RGBA_NV12)[0],
    "convert rgba to nv12": lambda planes: converted(even(planes[0]), cv2.COLOR_RGBA2YUV_I420),
    "grayscale of rgba": lambda planes: converted(planes[0], cv2.COLOR_RGBA2GRAY),
    "lut 1D": through_curves,
    "white_balance gray world": partial(through_curves, finds_means=True),
    "white_balance manual": through_curves,
}


def planes_of(pixels: str, yuv: list[list[bytes]]) -> list[Plane]:
    y, u, v = (np.frombuffer(b"".join(rows), np.uint8).reshape(len(rows), -1) for rows in yuv)
    if pixels == "rgba":
        return [cv2.merge([y] * 4)]
    return [y.copy()] if pixels == "gray" else [y.copy(), cv2.merge([u, v])]


def routes_of(case: Case, planes: list[Plane]) -> list[Calls]:
    if case.name in FOR_ALL_PLANES:
        return [FOR_ALL_PLANES[case.name](planes)]
    planes = planes[:1] if case.type in ON_LUMA_ALONE else planes
    return [
        [each for plane in planes for each in route(case.keys, plane)]
        for route in FOR_EACH_PLANE.get(case.type, [])
    ]


def time_opencv(case: Case, yuv: list[list[bytes]], frames: int) -> float:
    """The least milliseconds for a frame, given as rows of Y, U and V; infinite without a route."""
    buffers = [routes_of(case, planes_of(case.pixels, yuv)) for _ in range(BUFFERS)]
    least = math.inf
    for route in filter(all, zip(*buffers, strict=True)):
        for frame in range(frames):
            began = time.perf_counter()
            for each in route[frame % BUFFERS]:
                each()
            least = min(least, 1000 * (time.perf_counter() - began))
    return least

"""Times CV-CUDA's counterparts of the benchmark's operations, and sets them beside its results.

It needs PyPI's cvcuda-cu13, PyTorch and OpenCV. The method is edgepipe-bench's on its real picture:
a call on each of enough buffers to fill L2 three times, and the median of eleven such batches.
"""

import argparse
import json
import math
import re
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import cvcuda
import numpy as np
import torch

BATCHES = 11
MIRROR = cvcuda.Border.REFLECT101
CORNER = 320  # The part of a result that is compared with OpenCV's.
MARGIN = 16
TOLERANCE = 2

# As tests/bench/operations.hpp has them.
SIGMA_COLOR, SIGMA_SPACE = 25, 3
KEYSTONE = [[0.9, 0.05, 40], [0.01, 0.95, 20], [0, 2e-5, 1]]

Shape = tuple[int, int, int]  # Rows, columns, channels.


def as_tensor(pixels: torch.Tensor) -> Any:
    return cvcuda.as_tensor(pixels[None], "NHWC")


def as_images(pixels: torch.Tensor) -> Any:
    return cvcuda.as_images([pixels[:, :, 0]], cvcuda.Format.U8)


def as_counts(cells: torch.Tensor) -> Any:
    return cvcuda.as_tensor(cells.view(torch.int32), "HWC")


@dataclass
class Route:
    """One of CV-CUDA's ways to an operation's result."""

    name: str
    function: Callable[..., object]  # Takes the result, the source, `arguments` and the stream.
    arguments: tuple[Any, ...] = ()
    expected: Callable[[Any], Any] | None = None  # Without it, it is only seen to write.
    reads: Shape | None = None  # These two are a plane of the picture unless given.
    writes: Shape | None = None
    wrap_source: Callable[[torch.Tensor], Any] = as_tensor
    wrap_result: Callable[[torch.Tensor], Any] = as_tensor


def gaussian(name: str, size: int, sigma: float) -> Route:
    window = (size, size)
    arguments = (window, (sigma, sigma), MIRROR)
    return Route(
        name, cvcuda.gaussian_into, arguments, lambda p: cv2.GaussianBlur(p, window, sigma)
    )


def convolution(size: int, kind: str = "") -> Route:
    """CV-CUDA's taps are always floats, and it takes no short cut by their values."""
    taps = np.random.default_rng(size).random((size, size), np.float32)
    taps /= taps.sum()
    kernel = cvcuda.as_images([torch.from_numpy(taps).cuda()], cvcuda.Format.F32)
    centre = cvcuda.as_tensor(torch.full((1, 2), -1, dtype=torch.int32).cuda(), "NC")
    return Route(
        f"convolve {size}x{size}{kind}",
        cvcuda.conv2d_into,
        (kernel, centre, MIRROR),
        lambda p: cv2.filter2D(p, -1, taps),
        wrap_source=as_images,
        wrap_result=as_images,
    )


def filters() -> Iterator[Route]:
    # It has no binomial weights. Those of this sigma are the nearest.
    yield gaussian("gaussian 5x5", 5, 1.1)
    yield gaussian("gaussian 11x11", 11, 2)
    yield gaussian("gaussian sigma 1.4, 5x5", 5, 1.4)
    yield from (convolution(size) for size in (3, 5, 7, 15))
    yield convolution(5, " float")
    for name in ("box 7x7", "convolve 7x7 separable"):
        box = ((7, 7), (-1, -1), MIRROR)
        yield Route(name, cvcuda.averageblur_into, box, lambda p: cv2.blur(p, (7, 7)))
    yield Route("median 3x3", cvcuda.median_blur_into, ((3, 3),), lambda p: cv2.medianBlur(p, 3))
    yield Route("median 5x5", cvcuda.median_blur_into, ((5, 5),), lambda p: cv2.medianBlur(p, 5))
    square = (cvcuda.MorphologyType.DILATE, (3, 3), (-1, -1))
    yield Route("dilate 3x3", cvcuda.morphology_into, square, lambda p: cv2.dilate(p, None))
    yield Route(
        "bilateral 5x5, disc",
        cvcuda.bilateral_filter_into,
        (5, SIGMA_COLOR, SIGMA_SPACE, MIRROR),
        lambda p: cv2.bilateralFilter(p, 5, SIGMA_COLOR, SIGMA_SPACE),
    )


def tones() -> Iterator[Route]:
    yield Route("histogram", cvcuda.histogram_into, writes=(1, 256, 4), wrap_result=as_counts)
    yield Route("equalize", cvcuda.histogrameq_into)
    yield Route("clahe", cvcuda.clahe_into, (2.0, (8, 8)))
    white = cvcuda.as_tensor(torch.full((1,), 255, dtype=torch.float64).cuda(), "N")
    level = cvcuda.as_tensor(torch.zeros(1, dtype=torch.float64).cuda(), "N")
    otsu = int(cvcuda.ThresholdType.OTSU) | int(cvcuda.ThresholdType.BINARY)
    yield Route("threshold otsu", cvcuda.threshold_into, (level, white, otsu))


def lens_map(height: int, width: int) -> Any:
    """The benchmark's `through_lens`, for every pixel."""
    y = (torch.arange(height).cuda() - height / 2)[:, None]
    x = (torch.arange(width).cuda() - width / 2)[None, :]
    factor = 0.99 - 0.4 * (x * x + y * y) / width**2
    return as_tensor(torch.stack([width / 2 + x * factor, height / 2 + y * factor], dim=2))


def geometry(height: int, width: int) -> Iterator[Route]:
    linear, area = cvcuda.Interp.LINEAR, cvcuda.Interp.AREA
    two_thirds, quarter = (height * 2 // 3, width * 2 // 3, 1), (height // 4, width // 4, 1)
    yield Route("resize bilinear 2/3", cvcuda.resize_into, (linear,), writes=two_thirds)
    yield Route("resize area 2/3", cvcuda.resize_into, (area,), writes=two_thirds)
    yield Route("resize area 1/4", cvcuda.resize_into, (area,), writes=quarter)
    yield Route("flip", cvcuda.flip_into, (1,))
    swap = (np.array([[0, 1, 0], [1, 0, 0]], np.float32), int(cvcuda.Interp.NEAREST))
    yield Route(
        "transpose", cvcuda.warp_affine_into, swap, cv2.transpose, writes=(width, height, 1)
    )
    mapping = (lens_map(height, width), linear, cvcuda.Interp.NEAREST, cvcuda.Remap.ABSOLUTE)
    yield Route("remap", cvcuda.remap_into, mapping)

    def warp(*arguments: Any, stream: Any) -> None:
        cvcuda.warp_perspective_into(
            *arguments,
            border_mode=cvcuda.Border.CONSTANT,
            border_value=np.zeros(4, np.float32),
            stream=stream,
        )

    backwards = int(linear) | int(cvcuda.Interp.WARP_INVERSE_MAP)
    yield Route("warp", warp, (np.array(KEYSTONE, np.float32), backwards))


def conversions(height: int, width: int) -> Iterator[Route]:
    codes, specs = cvcuda.ColorConversion, cvcuda.ColorSpec
    rgb, nv12 = (height, width, 3), (height * 3 // 2, width, 1)
    yield Route("rgb to gray", cvcuda.cvtcolor_into, (codes.RGB2GRAY,), reads=rgb)
    for name, code, spec, reads, writes in (
        ("nv12 to rgb", codes.YUV2RGB_NV12, specs.BT709, nv12, rgb),
        ("rgb to nv12", codes.RGB2YUV_NV12, specs.BT601, rgb, nv12),
    ):
        yield Route(name, cvcuda.cvtcolor_into, (code,), reads=reads, writes=writes)
        yield Route(name, cvcuda.advcvtcolor_into, (code, spec), reads=reads, writes=writes)


def check(route: Route, source: torch.Tensor, result: torch.Tensor) -> None:
    if not result.any():
        raise ValueError("it wrote nothing")
    if route.expected is None:
        return
    given, got = (each[:CORNER, :CORNER, 0].cpu().numpy() for each in (source, result))
    difference = cv2.absdiff(route.expected(given), got)[MARGIN:-MARGIN, MARGIN:-MARGIN].max()
    if difference > TOLERANCE:
        raise ValueError(f"it differs from OpenCV by {difference}")


def microseconds(route: Route, picture: torch.Tensor, stream: Any) -> float:
    """The stream must be PyTorch's current one."""
    plane = (picture.shape[0], picture.shape[1], 1)
    reads, writes = route.reads or plane, route.writes or plane
    cache = torch.cuda.get_device_properties(0).L2_cache_size
    count = max(8, 3 * cache // (math.prod(reads) + math.prod(writes)) + 1)
    filled = picture.repeat(2, reads[2])[: reads[0]].reshape(reads)
    sources = [filled.clone() for _ in range(count)]
    results = [filled.new_zeros(writes) for _ in range(count)]
    pairs = list(zip(map(route.wrap_result, results), map(route.wrap_source, sources), strict=True))

    def time_batch() -> float:
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        # The GPU is kept busy until all calls are queued, so that Python's time does not count.
        torch.cuda._sleep(count * 1_000_000)
        start.record()
        for pair in pairs:
            route.function(*pair, *route.arguments, stream=stream)
        end.record()
        end.synchronize()
        return float(start.elapsed_time(end) * 1000 / count)

    time_batch()
    check(route, sources[0], results[0])
    return statistics.median(time_batch() for _ in range(BATCHES))


def time_cvcuda(photo: Path, height: int, width: int) -> tuple[dict[str, float], list[str]]:
    """Returns the time of each operation's fastest route, and why some routes have none."""
    gray = cv2.imread(str(photo), cv2.IMREAD_GRAYSCALE)
    if gray is None:
        raise SystemExit(f"'{photo}' is not a picture")
    gray = gray[:height, :width]
    filled = np.pad(gray, ((0, height - gray.shape[0]), (0, width - gray.shape[1])), "symmetric")
    times: dict[str, float] = {}
    failures = []
    ours = torch.cuda.Stream()
    with torch.cuda.stream(ours):
        picture, stream = torch.from_numpy(filled).cuda(), cvcuda.as_stream(ours)
        for route in (*filters(), *tones(), *geometry(height, width), *conversions(height, width)):
            try:
                taken = microseconds(route, picture, stream)
                times[route.name] = min(taken, times.get(route.name, math.inf))
            except (RuntimeError, TypeError, ValueError) as error:
                failures.append(f"{route.name}: {error}")
            cvcuda.clear_cache()  # It would keep every buffer that it has seen.
    return times, failures


def read_benchmark(file: Path, height: int, width: int) -> dict[str, dict[str, float]]:
    """Microseconds on the real picture, by operation and contender."""
    # On standard output, a summary follows the JSON.
    results, _ = json.JSONDecoder().raw_decode(file.read_text())
    setting = results["context"]["gpu"]
    whole_gpu = torch.cuda.get_device_properties(0).multi_processor_count
    if not setting.endswith(f", {whole_gpu} SMs, {width}x{height}"):
        raise SystemExit(f"'{file}' is of {setting}, not of this size on the whole GPU")
    times: dict[str, dict[str, float]] = defaultdict(dict)
    for case in results["benchmarks"]:
        named = re.match(r"(.+)/([^/]+)/real/", case["name"])
        if named and "median_us" in case:
            times[named[1]][named[2]] = case["median_us"]
    return times


def samples_per_pixel(operation: str) -> float:
    """What it reads and writes together."""
    for pattern, samples in {
        "histogram": 1,
        "resize .* 2/3": 1 + 4 / 9,
        "resize .* 1/4": 1 + 1 / 16,
        "nv12 to rgb|rgb to nv12": 4.5,
        "rgb to gray": 4,
        "yuyv to nv12": 3.5,
        "i420 to nv12": 1,
        "bt709 to bt601|nv12 colour .*|mix": 3,
    }.items():
        if re.fullmatch(pattern, operation):
            return samples
    return 2


def print_table(benchmark: dict[str, dict[str, float]], theirs: dict[str, float]) -> None:
    def cell(value: float | None, digits: int = 1) -> str:
        return f"{'':>10}" if value is None else f"{value:10.{digits}f}"

    titles = ("edgepipe", "copy", "NPP, CUB", "CV-CUDA", "x copy", "peer/ours")
    print(f"{'operation':<26}" + "".join(f"{title:>10}" for title in titles))
    plane_copy = benchmark.get("copy", {}).get("edgepipe")
    for name in dict.fromkeys([*benchmark, *theirs]):
        contenders = dict(benchmark.get(name, {}))
        ours = contenders.pop("edgepipe", None)
        copy = plane_copy and plane_copy * samples_per_pixel(name) / 2
        peers = [min(contenders.values(), default=None), theirs.get(name)]
        fastest = min(filter(None, peers), default=None)
        ratios = [ours and copy and ours / copy, ours and fastest and fastest / ours]
        cells = [cell(each) for each in (ours, copy, *peers)] + [cell(each, 2) for each in ratios]
        print(f"{name:<26}{''.join(cells)}".rstrip())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--picture", type=Path, required=True, help="a photo")
    parser.add_argument("--width", type=int, default=11520)
    parser.add_argument("--height", type=int, default=6480)
    parser.add_argument("--beside", type=Path, help="edgepipe-bench's results, as JSON")
    arguments = parser.parse_args()
    height, width = arguments.height, arguments.width
    benchmark = read_benchmark(arguments.beside, height, width) if arguments.beside else {}
    times, failures = time_cvcuda(arguments.picture, height, width)
    device = torch.cuda.get_device_name()
    print(f"Microseconds on {device} at {width}x{height}, with CV-CUDA {cvcuda.__version__}")
    print_table(benchmark, times)
    if failures:
        raise SystemExit("\n".join(["These were not timed:", *failures]))


if __name__ == "__main__":
    main()

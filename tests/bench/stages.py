"""Times each stage through `edgepipe run`, beside the OpenCV calls that do the same on the CPU.

A cell is edgepipe's milliseconds for a frame, OpenCV's, and the first over the second. Each is the
least over all frames and rounds, since other work on the machine only ever adds to a time.

On a GPU, or in a Python without OpenCV, there are only edgepipe's times, from one round in which
the cases are branches of a few pipelines. That needs nothing but the standard library.
"""

import argparse
import importlib.util
import json
import math
import os
import re
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

from stage_cases import Case, Keys, cases

Size = tuple[int, int]

SIZES = [(640, 480), (1283, 723), (1920, 1080), (3840, 2160)]
PIXELS = ("gray", "i420", "nv12", "rgba")
WITH_RESULTS = ("histogram", "motion")
JUNCTIONS = ("blend", "mosaic")


def run(edgepipe: Path, folder: Path, pipeline: dict[str, object], *options: str) -> None:
    (folder / "pipeline.yaml").write_text(json.dumps(pipeline))
    command = [str(edgepipe.resolve()), "run", "pipeline.yaml", "--overwrite", *options]
    finished = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if finished.returncode != 0:
        raise SystemExit(f"{finished.stderr}\nin {json.dumps(pipeline)}")


def rows_of(samples: bytes, width: int) -> list[bytes]:
    return [samples[start : start + width] for start in range(0, len(samples), width)]


def read_yuv(edgepipe: Path, picture: Path, folder: Path) -> list[list[bytes]]:
    """The rows of Y, U and V."""
    pipeline: dict[str, object] = {
        "sources": {"picture": {"uri": str(picture.resolve())}},
        "stages": [{"type": "convert", "format": "nv12", "matrix": "bt601", "range": "limited"}],
        "outputs": {"result": {"uri": "picture.y4m"}},
    }
    run(edgepipe, folder, pipeline, "--device", "cpu")
    header, _, samples = (folder / "picture.y4m").read_bytes().split(b"\n", 2)
    width, height = (int(word[1:]) for word in header.split()[1:3])
    chroma = rows_of(samples[width * height :], -(-width // 2))
    half = len(chroma) // 2
    return [rows_of(samples[: width * height], width), chroma[:half], chroma[half:]]


def mirrored_to_fill(rows: list[bytes], width: int, height: int) -> list[bytes]:
    wide = [((row + row[::-1]) * (width // len(row) + 1))[:width] for row in rows]
    return ((wide + wide[::-1]) * (height // len(rows) + 1))[:height]


class Clip:
    """The picture at one size, as rows and as Y4M files."""

    def __init__(self, yuv: list[list[bytes]], size: Size, frames: int, folder: Path) -> None:
        half = [-(-side // 2) for side in size]
        self.yuv = [mirrored_to_fill(yuv[0], *size), *(mirrored_to_fill(p, *half) for p in yuv[1:])]
        self.folder = folder
        for name, tags, planes in (("gray", "mono XCOLORRANGE=FULL", 1), ("color", "420jpeg", 3)):
            header = f"YUV4MPEG2 W{size[0]} H{size[1]} F30:1 Ip C{tags}\n"
            frame = b"FRAME\n" + b"".join(row for plane in self.yuv[:planes] for row in plane)
            (folder / f"{name}.y4m").write_bytes(header.encode() + frame * frames)


def pipeline_of(group: list[Case]) -> dict[str, object]:
    """A branch for each case. Other stages make their inputs, and are not counted.

    A conversion counts under the first stage that asks for it, so the others come late.
    """
    is_gray = group[0].pixels == "gray"
    stages: dict[str, Keys] = {}
    outputs: dict[str, Keys] = {}
    for case in sorted(group, key=lambda case: PIXELS.index(case.pixels)):
        inputs = ["clip" if case.pixels in ("gray", "i420") else case.pixels]
        if inputs != ["clip"]:
            stages[case.pixels] = {"type": "convert", "input": "clip", "format": case.pixels}
        if case.type in JUNCTIONS:
            inputs.append(f"mirrored_{case.pixels}")
            stages[inputs[1]] = {"type": "flip", "input": case.pixels}
        stages[case.label] = {"type": case.type, "input": inputs, **case.keys}
        uri = f"{case.label}.jsonl" if case.type in WITH_RESULTS else "null://"
        outputs[f"{case.label}_result"] = {"input": case.label, "uri": uri}
    return {
        "sources": {"clip": {"uri": "gray.y4m" if is_gray else "color.y4m"}},
        "stages": [{"name": name, **keys} for name, keys in stages.items()],
        "outputs": outputs,
    }


def time_edgepipe(arguments: argparse.Namespace, group: list[Case], clip: Clip) -> list[float]:
    """By the trace. The first frame is left out: a stage with a memory has less to do for it."""
    options = ["--device", arguments.device, "--trace", "trace.json", "--frames-in-flight", "1"]
    run(arguments.edgepipe, clip.folder, pipeline_of(group), *options)
    frames: dict[str, dict[int, float]] = defaultdict(lambda: defaultdict(float))
    for event in json.loads((clip.folder / "trace.json").read_text())["traceEvents"]:
        if event.get("cat") == "kernel" and event["args"]["frame"] > 0:
            frames[event["name"]][event["args"]["frame"]] += event["dur"] / 1000
    return [min(frames[case.label].values(), default=math.nan) for case in group]


def time_beside_opencv(arguments: argparse.Namespace, chosen: list[Case], clip: Clip) -> list[str]:
    """They take turns, so that a change in the machine's load meets both."""
    from stage_peers import time_opencv

    ours = [math.inf] * len(chosen)
    theirs = ours.copy()
    for _ in range(arguments.rounds):
        for i, case in enumerate(chosen):
            ours[i] = min(*time_edgepipe(arguments, [case], clip), ours[i])
            theirs[i] = min(theirs[i], time_opencv(case, clip.yuv, arguments.frames))
    return [
        f"{our:.3f} / {their:.3f} = {our / their:.2f}" if math.isfinite(their) else f"{our:.3f}"
        for our, their in zip(ours, theirs, strict=True)
    ]


def time_together(arguments: argparse.Namespace, chosen: list[Case], clip: Clip) -> list[str]:
    """In few processes, since starting one on a GPU takes longer than its frames do."""
    groups: dict[tuple[bool, bool], list[Case]] = defaultdict(list)
    for case in chosen:
        # `histogram` would share its counts with `equalize`.
        groups[case.pixels == "gray", case.type == "histogram"].append(case)
    cells = {
        case.name: f"{milliseconds:.4f}"
        for group in groups.values()
        for case, milliseconds in zip(group, time_edgepipe(arguments, group, clip), strict=True)
    }
    return [cells[case.name] for case in chosen]


def parse_size(text: str) -> Size:
    width, height = text.split("x")
    return int(width), int(height)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("edgepipe", type=Path)
    parser.add_argument("picture", type=Path, help="a photograph")
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--cores", type=int, help="for both; all if left out")
    parser.add_argument("--filter", default="", help="a regular expression that picks cases")
    parser.add_argument("--sizes", type=parse_size, nargs="+", default=SIZES, metavar="WxH")
    parser.add_argument("--frames", type=int, default=9, help="in a round; at least 2")
    parser.add_argument("--rounds", type=int, default=3, help="beside OpenCV")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    # Both inherit the cores, and OpenCV starts a thread for each.
    cores = sorted(os.sched_getaffinity(0))[: arguments.cores]
    os.sched_setaffinity(0, cores)
    os.environ["OPENCV_FOR_THREADS_NUM"] = str(len(cores))
    title = f"Milliseconds: edgepipe on {arguments.device}"
    measure = time_together
    if arguments.device == "cpu" and importlib.util.find_spec("cv2"):
        measure = time_beside_opencv
        title += f" / OpenCV {importlib.import_module('cv2').__version__}"

    rows: dict[str, list[str]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yuv = read_yuv(arguments.edgepipe, arguments.picture, folder)
        for width, height in arguments.sizes:
            clip = Clip(yuv, (width, height), arguments.frames, folder)
            every = cases(width, height, folder)
            chosen = [case for case in every if re.search(arguments.filter, case.name)]
            for case, cell in zip(chosen, measure(arguments, chosen, clip), strict=True):
                rows[case.name].append(cell)

    print(f"{title}; cores: {len(cores)}\n")
    headings = [f"{width}x{height}" for width, height in arguments.sizes]
    for stage, cells in {"Stage": headings, "---": ["--:"] * len(headings), **rows}.items():
        print(f"| {stage:<30} |" + "".join(f" {cell:>24} |" for cell in cells))


if __name__ == "__main__":
    main()

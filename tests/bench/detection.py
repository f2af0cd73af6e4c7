"""Times `detect` with YOLOX on an H.264 file, beside the usual script, the model and the decoder.

It needs a GPU, and onnxruntime-gpu and OpenCV for Python. EDGEPIPE_ONNXRUNTIME should name the
library of that same wheel.
"""

import argparse
import json
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from offline import Command, bare_decoder, median_seconds

CONFIDENCE, OVERLAP = 0.3, 0.45
SCRIPTS_FRAMES = 900


class Model:
    """On the CUDA provider, with bound buffers and a CUDA graph: Python's fastest way."""

    def __init__(self, path: Path) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        provider = ("CUDAExecutionProvider", {"enable_cuda_graph": "1"})
        self.session = onnxruntime.InferenceSession(str(path), providers=[provider])
        (given,), (made,) = self.session.get_inputs(), self.session.get_outputs()
        self.side: int = given.shape[2]
        allocate = onnxruntime.OrtValue.ortvalue_from_shape_and_type
        self.input = allocate(given.shape, np.float32, "cuda")
        self.output = allocate(made.shape, np.float32, "cuda")
        self.binding = self.session.io_binding()
        self.binding.bind_ortvalue_input(given.name, self.input)
        self.binding.bind_ortvalue_output(made.name, self.output)
        self.run()

    def run(self) -> None:
        self.session.run_with_iobinding(self.binding)


def suppress(boxes: Any, scores: Any) -> list[int]:
    sizes, order, kept = np.prod(boxes[:, 2:] - boxes[:, :2], 1), np.argsort(-scores), []
    while order.size > 0:
        best, order = order[0], order[1:]
        kept.append(best)
        sides = np.minimum(boxes[best], boxes[order])[:, 2:]
        sides -= np.maximum(boxes[best], boxes[order])[:, :2]
        shared = np.prod(sides.clip(0), 1)
        order = order[shared <= OVERLAP * (sizes[best] + sizes[order] - shared)]
    return kept


def usual_script(model: Model, video: Path) -> Callable[[], None]:
    """Returns what it does for each frame."""
    capture, side = cv2.VideoCapture(str(video)), model.side
    canvas = np.full((side, side, 3), 114, np.uint8)
    cells = np.array(
        [(x, y, s) for s in (8, 16, 32) for y in range(side // s) for x in range(side // s)]
    )

    def detect() -> None:
        frame = capture.read()[1]
        height = round(side * frame.shape[0] / frame.shape[1])
        canvas[:height] = cv2.resize(frame, (side, height))
        model.input.update_inplace(np.ascontiguousarray(canvas.transpose(2, 0, 1)[None], "f"))
        model.run()
        rows = model.output.numpy()[0]
        likely = np.flatnonzero(rows[:, 4] >= CONFIDENCE)
        scores = rows[likely, 4] * rows[likely, 5:].max(1)
        chosen = likely[scores >= CONFIDENCE]
        centers = (rows[chosen, :2] + cells[chosen, :2]) * cells[chosen, 2:]
        halves = np.exp(rows[chosen, 2:4]) * cells[chosen, 2:] / 2
        suppress(np.hstack([centers - halves, centers + halves]), scores[scores >= CONFIDENCE])

    return detect


def rate_of(work: Callable[[], None], count: int) -> float:
    work()
    began = time.monotonic()
    for _ in range(count - 1):
        work()
    return (count - 1) / (time.monotonic() - began)


def compare(edgepipe: Path, video: Path, model: Path, rounds: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        stage = {"type": "detect", "model": str(model.resolve()), "provider": "cuda"}
        (folder / "job.yaml").write_text(json.dumps({"stages": [stage]}))
        ours: Command = [edgepipe, "run", folder / "job.yaml", "-i", video, "--overwrite"]
        ours += ["-o", folder / "boxes.jsonl"]
        decoder: Command = ["gst-launch-1.0", *bare_decoder(video)]
        seconds = median_seconds(
            {
                "edgepipe's start": [*ours, "--duration", "1ms"],
                "edgepipe": ours,
                "NVDEC alone's start": [*decoder, "num-buffers=1"],
                "NVDEC alone": decoder,
            },
            rounds,
        )
        frames = len((folder / "boxes.jsonl").read_text().splitlines())

    starts = {name: seconds[f"{name}'s start"] for name in ("edgepipe", "NVDEC alone")}
    rates = {name: frames / (seconds[name] - start) for name, start in starts.items()}
    loaded = Model(model)
    rates["the model alone"] = rate_of(loaded.run, 2000)
    rates["the usual script"] = rate_of(usual_script(loaded, video), min(frames, SCRIPTS_FRAMES))
    print(f"{frames} frames, less the time to the first, which edgepipe gave after")
    print(f"{starts['edgepipe']:.1f} s; the last column is edgepipe's rate over that one")
    for name, rate in rates.items():
        print(f"  {name:<18}{rate:7.0f} fps{rates['edgepipe'] / rate:7.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("edgepipe", type=Path)
    parser.add_argument("video", type=Path, help="wider than it is high")
    parser.add_argument("model", type=Path, help="a YOLOX model with a square input")
    parser.add_argument("--rounds", type=int, default=3)
    compare(**vars(parser.parse_args()))


if __name__ == "__main__":
    main()

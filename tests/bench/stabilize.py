"""Times `stabilize` on the CPU beside FFmpeg's two passes of vid.stab, on a shaken photo."""

import argparse
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

FFMPEG = ["ffmpeg", "-nostdin", "-v", "error"]
SHAKE = "scale=2200:1240,crop=1920:1080:100+n/2+9*sin(n*2.1):80+9*sin(n*1.3),format=yuv420p"


def seconds_for(command: Sequence[str | Path], folder: str) -> float:
    began = time.monotonic()
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return time.monotonic() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("edgepipe", type=Path)
    parser.add_argument("photo", type=Path)
    parser.add_argument("--frames", type=int, default=150)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        still: list[str | Path] = ["-loop", "1", "-r", "30", "-i", options.photo.resolve()]
        seconds_for(
            [*FFMPEG, *still, "-vf", SHAKE, "-frames:v", str(options.frames), "in.y4m"], folder
        )
        ours: list[str | Path] = [options.edgepipe.resolve(), "run", "stabilize", "--device", "cpu"]
        times = {"edgepipe": seconds_for([*ours, "-i", "in.y4m", "-o", "null://"], folder)}
        times["vid.stab"] = sum(
            seconds_for([*FFMPEG, "-i", "in.y4m", "-vf", step, "-f", "null", "-"], folder)
            for step in ("vidstabdetect", "vidstabtransform")
        )
    for name, seconds in times.items():
        print(f"{name:9} {1000 * seconds / options.frames:6.1f} ms a frame")


if __name__ == "__main__":
    main()

"""Times a default `batch` on copies of an H.264 file, beside bare decoders side by side."""

import argparse
import json
import shutil
import tempfile
from pathlib import Path

from offline import Command, bare_decoder, median_seconds

# It gives results, since an encoder or a disk would set the pace.
PIPELINE = """
stages:
  - {type: gaussian, size: 5}
  - {type: equalize}
  - {type: resize, width: 1280, height: 720}
  - {type: histogram}
"""


def compare(edgepipe: Path, video: Path, decoders: int, files: int, rounds: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        pipeline, report = folder / "job.yaml", folder / "report.json"
        pipeline.write_text(PIPELINE)
        copies = [folder / f"{number}{video.suffix}" for number in range(files)]
        shutil.copy(video, copies[0])
        for copy in copies[1:]:
            copy.hardlink_to(copies[0])

        ours: Command = [edgepipe, "batch", pipeline, "--format", "jsonl", "--overwrite"]
        ours += ["-o", folder / "results"]
        decoder = bare_decoder(copies[0])
        seconds = median_seconds(
            {
                "batch's start": [*ours, copies[0], "--set", "input.duration=1ms"],
                "batch": [*ours, *copies, "--report", report],
                "NVDEC alone's start": ["gst-launch-1.0", *[*decoder, "num-buffers=1"] * decoders],
                "NVDEC alone": ["gst-launch-1.0", *decoder * decoders],
            },
            rounds,
        )
        length = json.loads(report.read_text())["files"][0]["frames"]

    print(f"Files of {length} frames, less the time to a first frame")
    rates = {}
    for name, count in (("NVDEC alone", decoders), ("batch", files)):
        start = seconds[f"{name}'s start"]
        rates[name] = count * length / (seconds[name] - start)
        share = rates[name] / rates["NVDEC alone"]
        print(f"  {name:<12}{count:4} files{rates[name]:7.0f} fps{share:6.0%}, after {start:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("edgepipe", type=Path)
    parser.add_argument("video", type=Path)
    parser.add_argument("--decoders", type=int, required=True, help="the GPU's NVDEC engines")
    parser.add_argument("--files", type=int, default=28)
    parser.add_argument("--rounds", type=int, default=3)
    compare(**vars(parser.parse_args()))


if __name__ == "__main__":
    main()

"""Times whole jobs on a 1080p H.264 file, beside FFmpeg and, on a GPU, beside NVDEC alone."""

import argparse
import json
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

Command = list[str | Path]

STAGES = "stages: [{type: gaussian, size: 5}, {type: resize, width: 1280, height: 720}]"
TAPS = (1, 4, 6, 4, 1)
SQUARE = " ".join(str(x * y) for x in TAPS for y in TAPS)
BLURS = {"convolution": "convolution=" + ":".join([SQUARE] * 3), "gblur": "gblur=sigma=1"}
SCALER = "scale=1280:720:flags=fast_bilinear"
X264 = ["-c:v", "libx264", "-preset", "veryfast", "-crf", "20"]


def median_seconds(commands: dict[str, Command], rounds: int) -> dict[str, float]:
    """They take turns, so that a change in the machine's load meets them all."""
    times: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            began = time.monotonic()
            finished = subprocess.run(command, capture_output=True, text=True, check=False)
            times[name].append(time.monotonic() - began)
            if finished.returncode != 0:
                raise SystemExit(f"{name} failed:\n{finished.stderr}")
    return {name: statistics.median(each) for name, each in times.items()}


def compare_with_ffmpeg(edgepipe: Path, video: Path, folder: Path, rounds: int) -> None:
    (folder / "job.yaml").write_text(STAGES)
    result = folder / "result.mp4"
    ours: Command = [edgepipe, "run", folder / "job.yaml", "-i", video, "-o", result]
    ours += ["--overwrite", "--no-audio", "--device", "cpu"]
    ours += ["--set", "input.decoder=software", "--set", "output.encoder=software"]
    commands = {"edgepipe": ours}
    for name, blur in BLURS.items():
        theirs: Command = ["ffmpeg", "-nostdin", "-y", "-i", video, "-an"]
        commands[f"FFmpeg, {name}"] = [*theirs, "-vf", f"{blur},{SCALER}", *X264, result]
    seconds = median_seconds(commands, rounds)
    print("Blur, resize and x264 on the CPU")
    for name, each in seconds.items():
        print(f"  {name:<22}{each:7.2f} s{each / seconds['edgepipe']:7.2f} x")


def bare_decoder(video: Path) -> list[str]:
    """For gst-launch: NVDEC into GPU memory, and nothing more. It ends with the sink."""
    chain = "parsebin ! h264parse ! nvh264dec ! video/x-raw(memory:CUDAMemory) ! fakesink"
    return ["filesrc", f"location={video}", "!", *chain.split()]


def compare_with_nvdec(edgepipe: Path, video: Path, folder: Path, rounds: int) -> None:
    report = folder / "report.json"
    ours: Command = [edgepipe, "run", "low-light", "-i", video, "-o", "null://", "--overwrite"]
    ours += ["--device", "cuda", "--set", "input.decoder=hardware"]
    decode: Command = ["gst-launch-1.0", *bare_decoder(video)]
    seconds = median_seconds(
        {
            "low-light": [*ours, "--report", report],
            "low-light's start": [*ours, "--duration", "1ms"],
            "NVDEC alone": decode,
            "NVDEC alone's start": [*decode, "num-buffers=1"],
        },
        rounds,
    )
    facts = json.loads(report.read_text())
    print(f"{facts['frames_out']} frames on {facts['device_name']}, less a run of one frame")
    rates = {}
    for name in ("NVDEC alone", "low-light"):
        start = seconds[f"{name}'s start"]
        rates[name] = facts["frames_out"] / (seconds[name] - start)
        share = rates[name] / rates["NVDEC alone"]
        print(f"  {name:<22}{rates[name]:7.0f} fps{share:6.0%}, after {start:.2f} s")
    print(f"  in GPU memory: {facts['sources']['input']['cuda_memory']}")


def has_nvdec() -> bool:
    return subprocess.run(["gst-inspect-1.0", "--exists", "nvh264dec"], check=False).returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("edgepipe", type=Path)
    parser.add_argument("video", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for is_there, peer, compare in (
            (shutil.which("ffmpeg"), "FFmpeg", compare_with_ffmpeg),
            (has_nvdec(), "NVDEC", compare_with_nvdec),
        ):
            if is_there:
                compare(arguments.edgepipe, arguments.video, Path(folder), arguments.rounds)
            else:
                print(f"Skipped: there is no {peer} here")


if __name__ == "__main__":
    main()

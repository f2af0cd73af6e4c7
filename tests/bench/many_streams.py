"""Serves one video as many live streams, and finds what each adds in memory and what is dropped."""

import argparse
import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import urllib.error
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

STAGES = [
    {"type": "gaussian", "size": 5},
    {"type": "equalize"},
    {"type": "resize", "width": 1280, "height": 720},
]
SECONDS_TO_START = 120
SECONDS_TO_SETTLE = 1


@dataclass
class Reading:
    """The counts are sums over all streams, since the service began."""

    time: float
    frames: int
    detected: int
    dropped: int
    cpu_copied_bytes: int
    cpu_seconds: float
    host_mib: float
    gpu_mib: float


def gpu_mib_in_use() -> float:
    """By all programs. A Jetson, whose GPU has no memory of its own, gives 0."""
    if shutil.which("nvidia-smi") is None:
        return 0
    query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    return sum(int(word) for word in subprocess.check_output(query).split() if word.isdigit())


class Service:
    def __init__(self, video: Path, folder: Path, model: Path | None) -> None:
        with socket.create_server(("127.0.0.1", 0)) as spare:
            self.address = f"127.0.0.1:{spare.getsockname()[1]}"
        self.file, self.log = folder / "service.yaml", folder / "log"
        pipeline = {
            "sources": {"camera": {"uri": str(video.resolve())}},
            "stages": [{"type": "detect", "model": str(model.resolve())}] if model else STAGES,
            "outputs": {"nowhere": {"uri": "null://"}},
        }
        (folder / "stream.yaml").write_text(json.dumps(pipeline))

    def write_file(self, streams: int) -> None:
        pipelines = {f"stream-{number}": "stream.yaml" for number in range(streams)}
        self.file.write_text(json.dumps({"pipelines": pipelines, "http": {"listen": self.address}}))

    @contextmanager
    def running(self, edgepipe: Path) -> Iterator[None]:
        self.write_file(1)
        with self.log.open("w") as log:
            self.process = subprocess.Popen([edgepipe, "serve", self.file], stderr=log)
        try:
            self.wait_for(1)
            yield
        finally:
            self.process.terminate()
            self.process.wait()

    def grow_to(self, streams: int) -> None:
        self.write_file(streams)
        self.process.send_signal(signal.SIGHUP)
        self.wait_for(streams)

    def status(self) -> Any:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://{self.address}/api/status", timeout=30) as answer:
            return json.load(answer)

    def wait_for(self, streams: int) -> None:
        deadline = time.monotonic() + SECONDS_TO_START
        while self.process.poll() is None and time.monotonic() < deadline:
            time.sleep(0.25)
            try:
                status = self.status()
            except urllib.error.URLError:
                continue
            cameras = [each["sources"]["camera"] for each in status["pipelines"].values()]
            if status["healthy"] and sum(each["frames_out"] > 0 for each in cameras) == streams:
                time.sleep(SECONDS_TO_SETTLE)
                return
        raise SystemExit(f"{streams} streams did not start:\n{self.log.read_text()[-2000:]}")

    def pipelines(self) -> list[Any]:
        return list(self.status()["pipelines"].values())

    def read(self) -> Reading:
        gpu_mib = gpu_mib_in_use()
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        ticks, pages = int(fields[11]) + int(fields[12]), int(fields[21])
        pipelines = self.pipelines()
        ends = [end for each in pipelines for end in (each["sources"] | each["outputs"]).values()]
        if any(each["restarts"] for each in pipelines) or any(e.get("reconnects") for e in ends):
            raise SystemExit(f"A stream has failed:\n{self.log.read_text()[-2000:]}")
        return Reading(
            time=time.monotonic(),
            frames=sum(end.get("frames_out", 0) for end in ends),
            detected=sum(each["stages"].get("detect", {}).get("frames", 0) for each in pipelines),
            cpu_copied_bytes=sum(end.get("cpu_copied_bytes", 0) for end in ends),
            dropped=sum(end["frames_dropped"] for end in ends),
            cpu_seconds=ticks / os.sysconf("SC_CLK_TCK"),
            host_mib=pages * os.sysconf("SC_PAGE_SIZE") / 2**20,
            gpu_mib=gpu_mib,
        )


def measure(edgepipe: Path, video: Path, streams: int, seconds: float, model: Path | None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        service = Service(video, Path(folder), model)
        with service.running(edgepipe):
            alone = service.read()
            service.grow_to(streams)
            begun = service.read()
            time.sleep(seconds)
            ended = service.read()
            device = service.status()["device"]

    elapsed = ended.time - begun.time
    host = (ended.host_mib - alone.host_mib) / (streams - 1)
    gpu = (ended.gpu_mib - alone.gpu_mib) / (streams - 1)
    print(f"{streams} streams on {device}, for {elapsed:.1f} s once all had started")
    print(f"  each runs at  {(ended.frames - begun.frames) / streams / elapsed:.1f} fps")
    if model:
        print(f"  detected at   {(ended.detected - begun.detected) / streams / elapsed:.1f} fps")
    print(f"  CPU copied    {ended.cpu_copied_bytes} bytes")
    print(f"  dropped       {ended.dropped - begun.dropped}, and {begun.dropped} while starting")
    print(f"  cores busy    {(ended.cpu_seconds - begun.cpu_seconds) / elapsed:.2f}")
    print(f"  one alone     {alone.host_mib:.0f} MiB of host, {alone.gpu_mib:.0f} of GPU memory")
    print(f"  each adds     {host:.1f} + {gpu:.1f} = {host + gpu:.1f} MiB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("edgepipe", type=Path)
    parser.add_argument("video", type=Path)
    parser.add_argument("--streams", type=int, default=128)
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--model", type=Path, help="detects with it, in place of the filters")
    arguments = parser.parse_args()
    if arguments.streams < 2:
        parser.error("--streams must be at least 2")
    measure(**vars(arguments))


if __name__ == "__main__":
    main()

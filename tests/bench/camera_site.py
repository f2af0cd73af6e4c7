"""Records many cameras by copy beside as many FFmpegs, and looks through a month of footage."""

import argparse
import json
import os
import socket
import statistics
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any

FFMPEG = ["ffmpeg", "-nostdin", "-v", "error"]
SEGMENT = timedelta(minutes=5)
EVENTS_AN_HOUR = 60
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def spare_address() -> str:
    with socket.create_server(("127.0.0.1", 0)) as spare:
        return f"127.0.0.1:{spare.getsockname()[1]}"


def start(stack: ExitStack, command: Sequence[str | Path], folder: Path) -> int:
    quiet = subprocess.DEVNULL
    process = stack.enter_context(subprocess.Popen(command, cwd=folder, stdout=quiet, stderr=quiet))
    stack.callback(process.terminate)
    return process.pid


def cpu_seconds(pids: list[int]) -> float:
    """The scheduler's own count is exact, where that of clock ticks is a sample."""
    stats = [file for pid in pids for file in Path(f"/proc/{pid}/task").glob("*/schedstat")]
    return sum(int(file.read_text().split()[0]) for file in stats) / 1e9


def mib(pids: list[int], field: str) -> float:
    lines = "".join(Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in pids).splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith(f"{field}:")) / 1024


class Site:
    """A service that records each of its cameras into one folder."""

    def __init__(self, edgepipe: Path, folder: Path, uri: str, cameras: int) -> None:
        self.edgepipe, self.folder, self.address = edgepipe, folder, spare_address()
        self.names = [f"camera{number}" for number in range(cameras)]
        (folder / "footage").mkdir(parents=True)
        for name in self.names:
            output = {"uri": f"footage/{name}.mp4", "codec": "copy", "max_age": "31d"}
            pipeline = {"sources": {"cam": {"uri": uri}}, "outputs": {"all": output}}
            (folder / f"{name}.yaml").write_text(json.dumps(pipeline))
        pipelines = {name: f"{name}.yaml" for name in self.names}
        service = {"device": "cpu", "pipelines": pipelines, "http": {"listen": self.address}}
        (folder / "site.yaml").write_text(json.dumps(service))

    def open(self, route: str) -> Any:
        return DIRECT.open(f"http://{self.address}/api/{route}", timeout=60)

    def outputs(self) -> list[Any]:
        return [p["outputs"]["all"] for p in json.load(self.open("status"))["pipelines"].values()]

    def start(self, stack: ExitStack) -> float:
        """Returns the seconds until it answers with all its recordings open."""
        began = time.monotonic()
        self.pid = start(stack, [self.edgepipe, "serve", "site.yaml"], self.folder)
        while time.monotonic() < began + 60:
            with suppress(OSError):
                if sum("disk_bytes" in output for output in self.outputs()) == len(self.names):
                    return time.monotonic() - began
            time.sleep(0.01)
        raise TimeoutError("the service does not start")

    def plant_month(self, segment: Path, end: datetime) -> None:
        """The first camera's last hour plays. The other files are empty."""
        for name in self.names:
            for count in range(1, timedelta(days=30) // SEGMENT + 1):
                begun = end - count * SEGMENT
                file = self.folder / f"footage/{name}_{begun:%Y-%m-%d_%H-%M-%S}Z.mp4"
                if name == self.names[0] and count * SEGMENT <= timedelta(hours=1):
                    file.hardlink_to(segment)
                else:
                    file.touch()
                    os.utime(file, ((begun + SEGMENT).timestamp(),) * 2)
            events = self.folder / "site.state/events" / name
            events.mkdir(parents=True)
            for hour in (end - timedelta(hours=count) for count in range(1, 30 * 24)):
                box = {"x": 0.1, "y": 0.2, "width": 0.3, "height": 0.4}
                line = {"stage": "motion", "event": "start", "camera": "cam", "box": box}
                dates = [
                    f"{hour:%Y-%m-%dT%H}:{minute:02}:00.000Z" for minute in range(EVENTS_AN_HOUR)
                ]
                text = "".join(json.dumps(line | {"date": date}) + "\n" for date in dates)
                (events / f"{hour:%Y-%m-%dT%H}.jsonl").write_text(text)


def publish(stack: ExitStack, video: Path, folder: Path) -> str:
    address = spare_address()
    off = dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False)
    settings = {"rtspAddress": address, "rtspTransports": ["tcp"], "paths": {"cam": {}}, **off}
    (folder / "mediamtx.yml").write_text(json.dumps(settings))
    start(stack, ["mediamtx"], folder)
    time.sleep(1)
    uri = f"rtsp://{address}/cam"
    source: list[str | Path] = ["-re", "-stream_loop", "-1", "-i", video, "-an", "-c", "copy"]
    start(stack, [*FFMPEG, *source, "-f", "rtsp", "-rtsp_transport", "tcp", uri], folder)
    time.sleep(1)
    return uri


def compare_copies(site: Site, uri: str, seconds: float) -> None:
    with ExitStack() as stack:
        site.start(stack)
        copy = [*FFMPEG, "-rtsp_transport", "tcp", "-i", uri, "-c", "copy", "-f", "segment"]
        copy += ["-segment_time", "300"]
        peers = [start(stack, [*copy, f"{name}-%d.mp4"], site.folder) for name in site.names]
        rivals = {"edgepipe": [site.pid], "FFmpeg": peers}
        time.sleep(15)
        before = {name: cpu_seconds(pids) for name, pids in rivals.items()}
        frames = sum(output["frames"] for output in site.outputs())
        time.sleep(seconds)
        for name, pids in rivals.items():
            share = (cpu_seconds(pids) - before[name]) / seconds
            print(
                f"{name:9} {100 * share:5.1f}% of a core, {mib(pids, 'Pss'):4.0f} MiB with shared "
                f"pages divided, {mib(pids, 'Pss_Anon'):4.0f} MiB without libraries"
            )
        outputs = site.outputs()
        rate = (sum(output["frames"] for output in outputs) - frames) / seconds / len(outputs)
        dropped = sum(output["frames_dropped"] for output in outputs)
        print(f"edgepipe recorded {rate:.1f} fps of each camera, and dropped {dropped} frames")


def look_through_month(site: Site, video: Path) -> None:
    with ExitStack() as stack:
        empty = site.start(stack)
    segment = site.folder / "segment.mp4"
    fragments = ["-movflags", "empty_moov+default_base_moof", "-frag_duration", "500000"]
    looped: list[str | Path] = ["-stream_loop", "-1", "-i", video, "-an", "-c", "copy"]
    subprocess.run([*FFMPEG, *looped, "-t", str(SEGMENT.seconds), *fragments, segment], check=True)
    end = datetime.now(timezone.utc).replace(microsecond=0) - timedelta(hours=1)
    site.plant_month(segment, end)

    def stretch(length: timedelta) -> str:
        return f"from={end - length:%Y-%m-%dT%H:%M:%S}Z&to={end:%Y-%m-%dT%H:%M:%S}Z"

    with ExitStack() as stack:
        print(f"start-up: {empty:.2f} s without footage, {site.start(stack):.2f} s with a month's")
        time.sleep(15)
        times = []
        for name in site.names:
            began = time.monotonic()
            day = site.open(f"pipelines/{name}/timeline?camera=cam&{stretch(timedelta(days=1))}")
            events = len(json.load(day)["events"])
            times.append(1000 * (time.monotonic() - began))
        print(
            f"a day's timeline, with {events} events: {statistics.median(times):.0f} ms, "
            f"at most {max(times):.0f}"
        )
        memory, size, began = [mib([site.pid], "Pss_Anon")], 0, time.monotonic()
        hour = f"output=all&{stretch(timedelta(hours=1))}"
        download = site.open(f"pipelines/{site.names[0]}/export.mp4?{hour}")
        while part := download.read(50_000_000):
            size += len(part)
            memory.append(mib([site.pid], "Pss_Anon"))
        print(
            f"an hour's download: {size / 1e6:.0f} MB in {time.monotonic() - began:.1f} s; memory "
            f"{memory[0]:.0f} MiB before, from {min(memory[1:]):.0f} to {max(memory):.0f} during"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("edgepipe", type=Path)
    parser.add_argument("video", type=Path, help="H.264 or H.265, as a camera would send it")
    parser.add_argument("--cameras", type=int, default=16)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--only", choices=["copies", "month"])
    options = parser.parse_args()
    edgepipe, video = options.edgepipe.resolve(), options.video.resolve()
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        folder = Path(name)
        uri = publish(stack, video, folder)
        if options.only != "month":
            compare_copies(Site(edgepipe, folder / "a", uri, options.cameras), uri, options.seconds)
        if options.only != "copies":
            look_through_month(Site(edgepipe, folder / "b", uri, options.cameras), video)


if __name__ == "__main__":
    main()

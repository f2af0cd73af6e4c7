"""Compares the beeps of a recording with its frames. There is one with every 30th frame."""

import itertools
import subprocess

import numpy as np

import video

_RATE = 8000
BEEPS = "aevalsrc='0.5*sin(2*PI*1000*t)*lt(mod(t,1),0.1)':s=44100"


def _loud_samples(path):
    """Counts from the track's start, as a player does that passes over holes."""
    command = [*video.FFMPEG, "-i", path, "-vn", "-ac", "1", "-ar", str(_RATE), "-f", "f32le", "-"]
    samples = np.frombuffer(subprocess.run(command, capture_output=True, check=True).stdout, "f4")
    return np.flatnonzero(abs(samples) > 0.1)


def pauses(path, start, end):
    """Returns how many seconds each quiet stretch between these two times lasts."""
    loud = _loud_samples(path) / _RATE
    return np.diff([start, *loud[(loud > start) & (loud < end)], end])


def beep_times(path):
    frames = video.probe(path, "frame=media_type,best_effort_timestamp_time")["frames"]
    first = next(f for f in frames if f["media_type"] == "audio")["best_effort_timestamp_time"]
    loud = [0, *_loud_samples(path)]
    return [float(first) + b / _RATE for a, b in itertools.pairwise(loud) if b - a > _RATE / 5]


def lags(path):
    """Returns by how many seconds each beep is later than its frame."""
    frames = video.probe(path, "frame=media_type,best_effort_timestamp_time")["frames"]
    times = [float(f["best_effort_timestamp_time"]) for f in frames if f["media_type"] == "video"]
    pictures = zip(times, video.decode(path), strict=True)
    shown = [(time, picture.number) for time, picture in pictures]
    # A busy machine may drop the very frame that has the beep.
    dropped = [
        (time + (number - before) / video.FPS, number)
        for (time, before), (_, after) in itertools.pairwise(shown)
        for number in range(before + 1, min(after, before + video.FPS))
    ]
    marked = sorted(time for time, number in shown + dropped if number % video.FPS == 0)
    beeps = [beep for beep in beep_times(path) if marked[0] - 0.5 < beep < marked[-1] + 0.5]
    return [min((beep - time for time in marked), key=abs) for beep in beeps]


def assert_in_step(path, least_beeps=2):
    found = lags(path)
    assert len(found) >= least_beeps
    assert max(map(abs, found)) < 0.05, found


def tracks(path):
    return [stream["codec_name"] for stream in video.probe(path, "stream=codec_name")["streams"]]


def beeping_clip(path, seconds=20):
    silent = path.with_name(f"silent-{path.name}")
    options = ["-c:v", "libx264", "-pix_fmt", "yuv420p", "-g", "30", "-sc_threshold", "0"]
    video.make(silent, *options, frames=seconds * video.FPS)
    beeps = ["-f", "lavfi", "-i", BEEPS, "-ac", "2", "-c:v", "copy", "-t", str(seconds)]
    subprocess.run([*video.FFMPEG, "-i", silent, *beeps, path], check=True)
    return path

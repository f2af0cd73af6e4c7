"""Cameras whose clocks are wrong, and a wall clock that is set."""

import datetime
import itertools
import time
from pathlib import Path

import pytest

import video
from program import pattern, pipeline, segments
from support import SANITIZED

TWO_HOURS = 7200
STAMPS = {
    "a jump ahead": lambda index, seconds: seconds + TWO_HOURS * (index >= 30),
    "a jump back": lambda index, seconds: seconds + TWO_HOURS * (index < 30),
    "a repeat and a gap": lambda index, seconds: {20: seconds - 1 / 30, 44: None}.get(
        index, seconds
    ),
}


def recorded_seconds(files):
    total = 0
    for times in map(video.frame_times, files):
        assert all(a < b for a, b in itertools.pairwise(times)), times
        total += times[-1] - times[0]
    return total


@pytest.mark.parametrize("stamp", STAMPS.values(), ids=STAMPS)
def test_recording_carries_on_through_wrong_timestamps(serve, camera, tmp_path, stamp):
    camera.stamp, archive = stamp, tmp_path / "archive.mp4"
    service = serve(pipeline(camera.uri, archive=archive))
    service.pass_frames(90)
    tally = service.tally("archive")
    service.wait_for_output("archive", state="up", failures=0)
    service.stop()

    assert camera.plays == 1
    pictures = video.decode_all(segments(archive))
    assert pictures[-1].number >= 80
    tally.assert_explains(pictures, never_sent=1)
    shown = (pictures[-1].number - pictures[0].number) / video.FPS
    assert recorded_seconds(segments(archive)) == pytest.approx(shown, abs=0.5)


@pytest.mark.parametrize(
    "stamp",
    [lambda _, seconds: seconds, lambda index, _: index / video.FPS],
    ids=["true stamps", "stamps by the declared rate"],
)
def test_a_camera_slower_than_it_says_keeps_its_true_duration(serve, camera, tmp_path, stamp):
    camera.fps, camera.stamp, archive = 15, stamp, tmp_path / "archive.mp4"
    service = serve(pipeline(camera.uri, archive=archive))
    service.pass_frames(90)
    service.wait_until(lambda: abs(service.source()["fps"] - 15) < 1.5, "the measured rate")
    service.stop()

    pictures = video.decode_all(segments(archive))
    shown = (pictures[-1].number - pictures[0].number) / 15
    assert recorded_seconds(segments(archive)) == pytest.approx(shown, abs=1)


class WallClock:
    """Sets the wall clock of a process that is started with `environment`."""

    def __init__(self, folder):
        libraries = list(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"))
        if not libraries:
            pytest.skip("libfaketime is not installed")
        if SANITIZED:
            pytest.skip("libfaketime cannot be loaded ahead of a sanitizer")
        self._file = folder / "clock"
        self.set("+0")
        self.environment = {
            "LD_PRELOAD": str(libraries[0]),
            "FAKETIME_TIMESTAMP_FILE": str(self._file),
            "FAKETIME_NO_CACHE": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
            "FAKETIME_FORCE_MONOTONIC_FIX": "0",
            "NO_FAKE_STAT": "1",
            "TZ": "UTC",
        }

    def set(self, text):
        draft = self._file.with_suffix(".new")
        draft.write_text(f"{text}\n")
        draft.replace(self._file)


def days_ahead(file):
    named = datetime.datetime.strptime(file.stem[:28], "archive_%Y-%m-%d_%H-%M-%S%z")
    return round((named.timestamp() - time.time()) / 86400)


def test_setting_the_clock_a_day_each_way_expires_and_loses_nothing(serve, camera, tmp_path):
    clock, archive = WallClock(tmp_path), tmp_path / "archive.mp4"
    output = {"uri": archive, "segment": "1s", "max_age": "1h"}
    service = serve(pipeline(camera.uri, archive=output), environment=clock.environment)

    def files_of(day):
        return [file for file in segments(archive) if days_ahead(file) == day]

    days = (0, 1, -1)
    for day in days:
        clock.set(f"{day:+}d")
        service.wait_until(lambda day=day: len(files_of(day)) >= 2, f"two files of day {day}")

    service.wait_for_output("archive", files_deleted=0, failures=0)
    assert service.status()["uptime_seconds"] < 3600
    tally = service.tally("archive")
    service.stop()
    files = [file for day in days for file in files_of(day)]
    pictures = video.decode_all(files)
    assert camera.plays == 1
    assert pictures[0].number <= tally.dropped
    tally.assert_explains(pictures)
    assert recorded_seconds(files) <= pictures[-1].number / video.FPS + 0.5


def test_a_name_that_is_taken_gets_a_number(serve, tmp_path):
    clock, archive = WallClock(tmp_path), tmp_path / "archive.mkv"
    clock.set("2031-05-06 07:08:09")  # It stands still there.
    # The name is made from the time less the frame's age, so it may fall in the second before.
    taken = [tmp_path / f"archive_2031-05-06_07-08-0{second}Z.mkv" for second in (7, 8, 9)]
    for file in taken:
        file.write_text("an earlier recording")
    output = {"uri": archive, "segment": "1s"}
    service = serve(pipeline(pattern(), archive=output), environment=clock.environment)
    service.wait_until(lambda: len(segments(archive)) >= len(taken) + 2, "two files")
    service.stop()

    assert all(file.read_text() == "an earlier recording" for file in taken)
    new = [file for file in segments(archive) if file not in taken]
    assert new[0].stem.endswith("Z_2")
    assert video.decode_all(new)

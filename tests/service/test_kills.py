"""Recordings after `kill -9` at random moments."""

import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import video
from camera import Camera
from program import Service, ServiceFiles, pipeline, segments
from support import SANITIZED

KILLS = {".mp4": 8, ".mkv": 6, ".ts": 6}


def seconds_lost(folder, extension, codec, moment):
    """Kills a recording `moment` seconds in, and compares its files with what the camera sent."""
    folder.mkdir()
    archive = folder / "recordings" / f"archive{extension}"
    with Camera(has_audio=True) as camera:
        source = {"uri": camera.uri, "audio": codec == "copy" and moment % 0.2 < 0.1}
        main = pipeline(source, archive={"uri": archive, "segment": "3s", "codec": codec})
        with Service(ServiceFiles(folder, {"main": main})) as service:
            service.wait_until(lambda: camera.frames_sent, "the first frame")
            time.sleep(moment)
            sent = camera.frames_sent
            service.stop(signal.SIGKILL)
    files = segments(archive)
    assert sorted(archive.parent.glob("*")) == sorted(files), "a stray file was left"
    pictures = video.decode_all(files, cut_off=True) if files else []
    video.missing(pictures)
    assert sum(map(video.count_with_gstreamer, files)) == len(pictures)
    return (sent - sum(picture.number < sent for picture in pictures)) / video.FPS


@pytest.mark.parametrize(("extension", "kills"), KILLS.items())
@pytest.mark.parametrize("codec", ["h264", "copy"])
def test_every_file_plays_and_at_most_two_seconds_are_lost(
    tmp_path, capsys, codec, extension, kills
):
    # One moment from each part of the span, which covers the first fragment and a change of file.
    chance = random.Random(extension)
    moments = [(part + chance.random()) * 5.5 / kills for part in range(kills)]
    folders = [tmp_path / f"at {moment:.2f}" for moment in moments]
    video.h264_clip()
    with ThreadPoolExecutor(1 if SANITIZED else 2) as pool:
        losses = list(
            pool.map(seconds_lost, folders, [extension] * kills, [codec] * kills, moments)
        )
    with capsys.disabled():
        print(f"\n{codec} in {extension}: the worst of {kills} kills lost {max(losses):.2f} s")
    assert max(losses) <= 2, dict(zip(moments, losses, strict=True))

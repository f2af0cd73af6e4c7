"""Outputs with `when`: cutting files down, and recording cameras."""

import re
import signal
import subprocess

import pytest

import scenes
import video
from program import pipeline, segments

MOTION = {"type": "motion"}

# Model-labelled, in frames: when a car or its shadow is in the picture, and when none is.
CARS = [(55, 112), (180, 241), (315, 346)]
EMPTY_LOT = [(0, 53), (114, 177), (243, 313), (348, 376)]
# Likewise, from every tenth frame.
HANDS = [(180, 210), (340, 400), (480, 530), (660, 730), (820, 860), (930, 950), (1040, 1090)]
NO_HANDS = [(80, 160), (230, 320), (550, 640), (1110, 1188)]


def spans(folder, fps):
    """Returns each clip's first and last frame, by its name and by FFmpeg's count."""
    found = []
    for clip in sorted(folder.iterdir()):
        name = re.fullmatch(r".*_(\d\d)h(\d\d)m(\d\d\.\d{3})s(_\d)?\.\w+", clip.name)
        first = round((3600 * int(name[1]) + 60 * int(name[2]) + float(name[3])) * fps)
        found.append((first, first + len(video.decode(clip)) - 1))
    return found


def assert_covers(found, busy, quiet):
    for first, last in busy:
        assert any(start <= first and last <= end for start, end in found), (first, found)
    for first, last in quiet:
        assert all(end < first or last < start for start, end in found), (first, found)


def test_every_car_is_in_a_clip_and_the_empty_lot_in_none(edgepipe, tmp_path):
    source = scenes.media("scenes/car-detection.mp4")
    (tmp_path / "day.mp4").symlink_to(source)
    command = scenes.examples("events.md", "sh")[0].splitlines()[0].split("#")[0].split()
    assert edgepipe(*command[1:], "--device", "cpu").wait() == 0
    found = spans(tmp_path / "clips", 12.5)
    # Less the post-roll and three reordered frames, and the pre-roll and the way to a keyframe.
    assert_covers(found, CARS, [(first + 16, last - 26) for first, last in EMPTY_LOT[:3]])
    assert found[-1][1] <= EMPTY_LOT[3][0] + 16
    assert [line["event"] for line in scenes.lines(tmp_path / "events.jsonl")] == [
        "start",
        "end",
    ] * 3

    original = scenes.luma(source, (768, 432)).astype(int)
    for (first, last), clip in zip(found, sorted((tmp_path / "clips").iterdir()), strict=True):
        errors = abs(scenes.luma(clip, (768, 432)) - original[first : last + 1]).mean(axis=(1, 2))
        assert errors.max() < 1.5


@pytest.mark.parametrize(
    ("name", "busy", "quiet"),
    [("bottle-detection.mp4", HANDS, NO_HANDS), ("asl-walk.mkv", [(25, 55)], [])],
)
def test_the_defaults_suit_the_other_scenes(run, tmp_path, name, busy, quiet):
    log = tmp_path / "events.jsonl"
    assert run(pipeline(scenes.media("scenes") / name, MOTION, log=log)).wait() == 0
    frames = [line["frame"] for line in scenes.lines(log)]
    events = list(zip(frames[::2], frames[1::2], strict=True))
    assert_covers(events, [(first + 10, last - 10) for first, last in busy], quiet)


@pytest.mark.parametrize("extension", ["mp4", "mkv", "ts"])
def test_a_clip_starts_at_the_keyframe_before_its_pre_roll_and_is_processed(
    run, tmp_path, extension
):
    source = scenes.make(tmp_path / "in.mkv", 26, (9, 10), (23, 24))
    clips = {"uri": f"clips/a.{extension}", "when": "motion", "pre_roll": "3s"}
    flip = {"type": "flip", "direction": "vertical"}
    assert run(pipeline(source, MOTION, flip, out=clips | {"keyframe_interval": "10s"})).wait() == 0
    found = spans(tmp_path / "clips", scenes.FPS)
    assert [first for first, _ in found] == [0, 500]
    assert [last for _, last in found] == pytest.approx([276, 626], abs=2)
    at_event = scenes.luma(min((tmp_path / "clips").iterdir()))[225]
    assert at_event[80:96, 4:20].min() > 200


def test_earlier_clips_are_replaced_only_on_request(run, tmp_path):
    source = scenes.make(tmp_path / "in.mkv", 3, (2, 3))
    cutting = pipeline(source, MOTION, out={"uri": "clips/a.mp4", "when": "motion"}, log="a.jsonl")
    assert run(cutting).wait() == 0
    assert [line["frame"] for line in scenes.lines(tmp_path / "a.jsonl")] == [50, 74]
    (tmp_path / "a.jsonl").unlink()
    again = run(cutting)
    assert again.wait() == 2
    assert "a_00h00m01.000s.mp4' exists; add --overwrite" in again.log()
    assert run(cutting, "--overwrite").wait() == 0
    assert spans(tmp_path / "clips", scenes.FPS) == [(25, 74)]


def test_a_still_scene_gives_no_clip_and_says_so(run, tmp_path):
    source = scenes.make(tmp_path / "in.mkv", 1)
    process = run(pipeline(source, MOTION, out={"uri": "clips/a.mp4", "when": "motion"}))
    assert process.wait() == 0
    assert "0 clips" in process.log()
    assert not any((tmp_path / "clips").iterdir())


def test_a_batch_finds_events_and_refuses_clips(edgepipe, tmp_path):
    source = scenes.make(tmp_path / "in.mkv", 3, (1, 2))
    batch = ["batch", "motion-record", source, "-o", "out", "--device", "cpu"]
    refused = edgepipe(*batch)
    assert refused.wait() == 2
    assert "not clips" in refused.log()
    assert edgepipe(*batch, "--format", "jsonl").wait() == 0
    assert [line["time"] for line in scenes.lines(tmp_path / "out/in.jsonl")] == [1, 1.96]


def test_a_live_clip_has_its_pre_roll_and_survives_a_kill(serve, tmp_path):
    source = scenes.make(tmp_path / "in.mkv", 60, (3, 60))
    path = tmp_path / "clips/door.mp4"
    service = serve(pipeline(source, MOTION, out={"uri": path, "when": "motion"}))
    service.wait_until(lambda: segments(path), "a clip")
    service.pass_frames(2 * scenes.FPS)
    dropped = service.tally("out").dropped
    service.stop(signal.SIGKILL)
    (clip,) = segments(path)
    moving = (scenes.luma(clip).max(axis=(1, 2)) > 200).tolist()
    assert scenes.FPS - dropped <= moving.index(True) <= 2 * scenes.FPS + 1
    assert sum(moving) >= scenes.FPS


def test_clips_keep_to_their_quota(run, tmp_path):
    clean = scenes.make(tmp_path / "clean.mkv", 40, *((t, t + 1) for t in range(2, 40, 5)))
    source = tmp_path / "in.y4m"
    subprocess.run([*video.FFMPEG, "-i", clean, "-vf", "noise=alls=9:allf=t", source], check=True)
    clips = {"uri": "clips/a.mp4", "when": "motion", "max_disk": "400kB", "bitrate": "400kbps"}
    process = run(pipeline(source, MOTION, out=clips))
    assert process.wait() == 1
    assert "reached its 'max_disk'" in process.log()
    assert sum(clip.stat().st_size for clip in (tmp_path / "clips").iterdir()) <= 400_000
    assert_covers(spans(tmp_path / "clips", scenes.FPS), [(50, 74)], [(500, 1000)])


def door_and_yard(door, yard, clips):
    return {
        "sources": {"door": {"uri": door}, "yard": {"uri": yard}},
        "stages": [MOTION | {"input": "door"}],
        "outputs": {"clips": {"uri": clips, "input": "yard", "when": "motion"}},
    }


def test_motion_in_one_file_cuts_another(run, tmp_path):
    door = scenes.make(tmp_path / "door.mkv", 20, (9, 10))
    yard = scenes.make(tmp_path / "yard.mkv", 20, (2, 3), (8.2, 8.4))
    assert run(door_and_yard(door, yard, "clips/a.mp4")).wait() == 0
    ((first, last),) = spans(tmp_path / "clips", scenes.FPS)
    assert (first, last) == (200, pytest.approx(276, abs=2))
    moving = scenes.luma(min((tmp_path / "clips").iterdir())).max(axis=(1, 2)) > 200
    assert moving.nonzero()[0].tolist() == [5, 6, 7, 8, 9]


def test_motion_at_one_camera_records_another(serve, tmp_path):
    door = scenes.make(tmp_path / "door.mkv", 60, (3, 60))
    yard, path = scenes.make(tmp_path / "yard.mkv", 60), tmp_path / "clips/yard.mp4"
    service = serve(door_and_yard(door, yard, path))
    service.wait_until(lambda: segments(path), "a clip")
    service.pass_frames(scenes.FPS, source="yard")
    service.stop()
    (clip,) = segments(path)
    assert len(scenes.luma(clip)) > scenes.FPS
    assert scenes.luma(clip).max() < 200


def test_a_run_ends_with_its_recorded_source_although_the_watched_one_has_a_still(run, tmp_path):
    content = door_and_yard("test://", "test://", "clips/a.mp4")
    content["sources"]["yard"]["duration"] = "1s"
    content["outputs"]["still"] = {"uri": "door.png", "input": "door"}
    assert run(content).wait() == 0
    assert (tmp_path / "door.png").exists()

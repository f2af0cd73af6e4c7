"""YOLOX, YuNet and DETR on real clips."""

import os

import numpy as np
import pytest

import models
import reference
import scenes
from program import pipeline

WALK = ("scenes/asl-walk.mkv", (640, 480))
CARS = ("scenes/car-detection.mp4", (768, 432))
BOTTLES = ("scenes/bottle-detection.mp4", (640, 360))
LONG = 600


def model_for(layout):
    if layout != "detr":
        return models.real({"yolox": "yolox_nano", "yunet": "yunet_n_640_640"}[layout])
    return os.environ.get("EDGEPIPE_DETR") or pytest.skip("needs facebook/detr-resnet-50 as ONNX")


@pytest.mark.parametrize(
    ("layout", "clip", "fps"),
    [("yolox", WALK, 5), ("yolox", BOTTLES, 1), ("yunet", WALK, 5), ("detr", WALK, 2)],
)
def test_the_boxes_are_a_scripts(run, tmp_path, device, layout, clip, fps):
    path, model = scenes.media(clip[0]), model_for(layout)
    stage = {"type": "detect", "model": model, "fps": fps, "confidence": 0.3}
    content = pipeline({"uri": path, "duration": "3s"}, stage, log="out.jsonl")
    assert run(content, device=device).wait(LONG) == 0
    frames, detector = reference.frames(path, clip[1]), reference.Detector(model, layout)
    worst_overlap, worst_score, compared = 1, 0, 0
    for line in scenes.lines(tmp_path / "out.jsonl"):
        ours = [(reference.corners(o), o["class"], o["score"]) for o in line["objects"]]
        theirs = [
            (box, "face" if layout == "yunet" else str(label), score)
            for box, label, score in detector(frames[line["frame"]], 0.3)
        ]
        # One that is near the confidence may be on either side of it.
        for these, others in ((ours, theirs), (theirs, ours)):
            for box, label, score in (each for each in these if each[2] > 0.32):
                match = max(others, key=lambda other, box=box: reference.overlap(box, other[0]))
                assert match[1] == label
                worst_overlap = min(worst_overlap, reference.overlap(box, match[0]))
                worst_score = max(worst_score, abs(score - match[2]))
                compared += 1
    print(f"{compared // 2} boxes: overlap {worst_overlap:.3f}, scores within {worst_score:.4f}")
    assert compared >= 10
    assert worst_overlap >= 0.95
    assert worst_score <= 0.02


def test_four_cars_cross_two_each_way(edgepipe, tmp_path, device):
    arguments = ["-i", scenes.media(CARS[0]), "--set", f"detect.model={model_for('yolox')}"]
    process = edgepipe("run", "count", *arguments, "-o", "count=out.jsonl", "--device", device)
    assert process.wait(LONG) == 0
    events = scenes.lines(tmp_path / "out.jsonl")
    assert [e["direction"] for e in events] == ["back", "forward", "back", "forward"]
    assert 80 <= events[0]["frame"] <= 92  # It is first found on the line, and counts once clear.
    assert [e["frame"] for e in events[1:]] == pytest.approx([207, 212, 333], abs=3)


def test_six_people_come_one_by_one(run, tmp_path, device):
    people = {"model": model_for("yolox"), "labels": models.COCO, "classes": ["person"]}
    stages = {"type": "detect", **people}, {"type": "track"}, {"type": "zone"}
    source = scenes.media("scenes/one-by-one-person-detection.mp4")
    assert run(pipeline(source, *stages, log="out.jsonl"), device=device).wait(LONG) == 0
    assert [e["event"] for e in scenes.lines(tmp_path / "out.jsonl")] == ["start", "end"] * 6


@pytest.fixture(scope="module")
def faces():
    """The face in each frame, in pixels, as the script finds it."""
    detector = reference.Detector(model_for("yunet"), "yunet")
    frames = reference.frames(scenes.media(WALK[0]), WALK[1])
    return [(detector(rgb, 0.8)[0][0] * (WALK[1] * 2)).round().astype(int) for rgb in frames]


@pytest.mark.parametrize("fps", [30, 10])
def test_no_frame_shows_the_face(edgepipe, tmp_path, device, faces, fps):
    arguments = ["-i", scenes.media(WALK[0]), "--set", f"detect.model={model_for('yunet')}"]
    arguments += ["--set", f"detect.fps={fps}", "--set", "mask.method=fill", "--device", device]
    assert edgepipe("run", "blur-faces", *arguments, "-o", "out.y4m").wait(LONG) == 0
    frames = scenes.luma(tmp_path / "out.y4m", WALK[1])
    assert len(frames) == len(faces) == 89
    for frame, (left, top, right, bottom) in zip(frames, faces, strict=True):
        assert frame[top - 10 : bottom + 10, left - 10 : right + 10].max() == 0
        assert np.mean(frame == 0) < 0.15

"""What the summary and the report say that a run's stages have found."""

import json

import boxes
import models
from program import pipeline
from scenes import lines

LINE = {"name": "gate", "type": "count", "line": [[0, 0.5], [1, 0.5]]}


def traffic(folder):
    """Two cars go down and a bus goes up, within the first 60 of 100 frames."""
    scene = boxes.together(
        boxes.drive((0, 0.2, 0.1), (40, 0.2, 0.9)),
        boxes.drive((10, 0.5, 0.1), (50, 0.5, 0.9)),
        boxes.drive((30, 0.8, 0.9), (60, 0.8, 0.1), label="bus"),
        [[]] * 100,
    )
    objects = boxes.write(folder / "in.jsonl", scene)
    return [objects, {"type": "track"}, LINE, {"type": "zone"}, {"type": "draw"}]


def test_objects_and_events_are_summed_up(run, tmp_path):
    content = pipeline(boxes.source(100), *traffic(tmp_path), out="null://")
    process = run(content, "--report", "report.json")
    assert process.wait() == 0
    assert "objects: car (80x), bus (30x), in 60 of 100 frames\n" in process.log()
    assert "gate: 3 crossings, 2 forward and 1 back\n" in process.log()
    assert "zone: 1 event\n" in process.log()
    report = json.loads((tmp_path / "report.json").read_text())
    assert report["objects"] == {
        "objects": {"frames": 100, "frames_with_objects": 60, "classes": {"bus": 30, "car": 80}}
    }
    assert report["events"] == {"gate": {"total": 3, "forward": 2, "back": 1}, "zone": {"total": 1}}


def test_it_says_when_classes_may_have_left_nothing(run, tmp_path):
    model = models.of_kind(tmp_path / "m.onnx")
    process = run(
        pipeline(boxes.source(2), {"type": "detect", "model": model, "classes": [0]}, out="null://")
    )
    assert process.wait() == 0
    assert "detect: nothing in 2 frames; only its 'classes' count\n" in process.log()


def test_events_are_asked_for_by_their_stage(run, tmp_path):
    content = pipeline(boxes.source(100), *traffic(tmp_path))
    refused = run(content, "-o", "out.jsonl")
    assert refused.wait() == 2
    assert "one of objects, track, gate, zone," in refused.log()
    process = run(content, "-o", "gate=out.jsonl")
    assert process.wait() == 0
    assert "warning" not in process.log()
    assert len(lines(tmp_path / "out.jsonl")) == 3

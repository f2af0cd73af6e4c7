"""The `objects` stage: files and pipes of a user's own detections."""

import json
import os
import signal

import pytest

import boxes
import scenes
from boxes import box
from program import pipeline, write_yaml

CAR = box(0.5, 0.5, 0.25)
GOOD = boxes.line(0, [CAR])


def replay(file, source=None):
    return pipeline(source or boxes.source(10), {"type": "objects", "file": file}, log="out.jsonl")


def given(folder):
    return [(line["frame"], line["objects"]) for line in scenes.lines(folder / "out.jsonl")]


def with_object(**keys):
    return boxes.line(1, [CAR | keys])


def test_each_line_reaches_its_frame_and_the_result_reads_back_the_same(run, tmp_path):
    frames = [[CAR], None, [], None, None, [CAR | {"class": 'a "b"\n'}, CAR], *[None] * 9, [CAR]]
    assert run(replay(boxes.write(tmp_path / "in.jsonl", frames)["file"])).wait() == 0
    assert given(tmp_path) == [(0, [CAR]), (2, []), (5, frames[5])]
    assert [line["time"] for line in scenes.lines(tmp_path / "out.jsonl")] == [0, 0.08, 0.2]
    first = (tmp_path / "out.jsonl").rename(tmp_path / "first.jsonl")
    assert run(replay(first)).wait() == 0
    assert (tmp_path / "out.jsonl").read_text() == first.read_text()


def test_a_file_as_people_save_it_is_read_and_boxes_are_clipped(run, tmp_path):
    over = {"x": -0.25, "y": 0.5, "width": 0.5, "height": 0.75}
    last = json.dumps({"frame": 3.0, "objects": [{"class": 7, "score": 1, "box": over, "z": 1}]})
    (tmp_path / "in.jsonl").write_bytes(f"\ufeff{GOOD.strip()}\r\n\r\n{last}".encode())
    assert run(replay("in.jsonl")).wait() == 0
    clipped = {"x": 0, "y": 0.5, "width": 0.25, "height": 0.5}
    assert given(tmp_path) == [(0, [CAR]), (3, [{"class": "7", "score": 1, "box": clipped}])]


BAD_LINES = {
    "one whole JSON object": '{"frame": 1, "objects": [\n',
    "without NaN": with_object(score=float("nan")),
    "'frame' is missing": '{"objects": []}\n',
    "'frame' must be a whole number": '{"frame": 1.5, "objects": []}\n',
    "frame 0 follows frame 0": GOOD,
    "not pixels": with_object(box={"x": 120, "y": 80, "width": 40, "height": 40}),
    "'box' must have the keys": with_object(box=[0, 0, 1, 1]),
    "'score' must be a number from 0 to 1": with_object(score=87),
    "'class' must be": with_object(**{"class": None}),
    "at most 1000": boxes.line(1, [CAR] * 1001),
    "longer than 4": "[" * 5_000_000 + "\n",
}


@pytest.mark.parametrize("cause", BAD_LINES)
def test_a_bad_line_ends_a_run_on_a_file_and_is_named(run, tmp_path, cause):
    (tmp_path / "in.jsonl").write_text(GOOD + BAD_LINES[cause])
    process = run(replay("in.jsonl"))
    assert process.wait() == 1
    assert "in.jsonl:2: " in process.log()
    assert cause in process.log()
    assert not (tmp_path / "out.jsonl").exists()


def test_a_live_pipeline_goes_on_past_bad_lines(serve, tmp_path):
    (tmp_path / "in.jsonl").write_text(GOOD + "".join(BAD_LINES.values()) + boxes.line(30, [CAR]))
    service = serve(replay("in.jsonl", boxes.source(fps=10)))
    service.wait_until(lambda: (30, [CAR]) in given(tmp_path), "the last line")
    assert service.pipeline()["restarts"] == 0
    assert "in.jsonl:2: " in service.log()


def test_a_missing_file_and_a_batch_are_refused(run, edgepipe, tmp_path):
    process = run(replay("none.jsonl"))
    assert process.wait() == 2
    assert "none.jsonl': No such file" in process.log()
    stage = boxes.write(tmp_path / "in.jsonl", [[]])
    file = write_yaml(tmp_path / "batch.yaml", {"stages": [stage]})
    process = edgepipe("batch", file, scenes.make(tmp_path / "in.mkv", 1), "-o", "out")
    assert process.wait() == 2
    assert "every file the same results" in process.log()


def test_an_excerpt_is_refused_unless_the_lines_are_of_it(run, tmp_path):
    (tmp_path / "in.jsonl").write_text(GOOD)
    content = replay("in.jsonl", {"uri": scenes.make(tmp_path / "in.mkv", 2), "start": "1s"})
    process = run(content)
    assert process.wait() == 2
    assert "'excerpt: true'" in process.log()
    assert run(content, "--set", "objects.excerpt=true").wait() == 0
    assert given(tmp_path) == [(0, [CAR])]


def test_a_files_frames_wait_for_a_pipe(run, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    process = run(replay("pipe"))
    with (tmp_path / "pipe").open("w") as pipe:
        for letter in GOOD + boxes.line(7, [CAR]):
            print(letter, end="", file=pipe, flush=True)
    assert process.wait() == 0
    assert given(tmp_path) == [(0, [CAR]), (7, [CAR])]


def test_a_signal_ends_the_wait_for_a_pipe(run, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    process = run(replay("pipe"))
    with (tmp_path / "pipe").open("w"):
        process.send(signal.SIGINT)
        assert process.wait() == 130


def test_live_frames_wait_for_nobody_and_late_lines_keep_their_frames(serve, tmp_path):
    content, pipe = replay("pipe", boxes.source(fps=10)), tmp_path / "pipe"
    content["stages"][0]["timeout"] = "5min"
    service = serve(content)
    service.pass_frames(8)
    for count, frame in enumerate([4, 6], 1):  # As a detector's start script would.
        pipe.unlink(missing_ok=True)
        os.mkfifo(pipe)
        pipe.write_text(boxes.line(900_000, []) + boxes.line(frame, [CAR]))
        service.wait_until(lambda count=count: len(given(tmp_path)) == count, "the line")
    assert given(tmp_path) == [(4, [CAR]), (6, [CAR])]


def test_the_event_of_a_detector_that_has_died_ends(serve, tmp_path):
    objects = boxes.write(tmp_path / "in.jsonl", [[CAR]] * 20) | {"timeout": "1s"}
    service = serve(pipeline(boxes.source(), objects, {"type": "zone"}, log="out.jsonl"))
    service.wait_until(lambda: len(scenes.lines(tmp_path / "out.jsonl")) == 3, "the end")
    assert scenes.lines(tmp_path / "out.jsonl")[-1]["event"] == "end"
    assert "has had no line for 1 s" in service.log()

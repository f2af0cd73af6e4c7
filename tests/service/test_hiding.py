"""`mask` with objects: whatever is in doubt is hidden."""

import json
import os
import random

import numpy as np
import pytest

import boxes
import scenes
from boxes import box
from program import pattern, pipeline

SIZE = np.array([160, 120])
MASK = {"type": "mask", "objects": "objects"}
TUNABLE = {"user": "ann", "password": "made-up", "allow_changes": True}


@pytest.fixture
def white(tmp_path):
    return lambda frames=50: scenes.plain(tmp_path / "white.y4m", 255, frames)


@pytest.fixture
def hidden(run, tmp_path, white):
    """Returns, for each frame and pixel, whether it is covered."""

    def covered(frames, *stages, device="cpu", **keys):
        objects = boxes.write(tmp_path / "in.jsonl", frames)
        content = pipeline(white(frames=len(frames)), objects, *stages, MASK | keys, out="out.y4m")
        assert run(content, "--overwrite", device=device).wait() == 0
        return scenes.luma(tmp_path / "out.y4m") == 0

    return covered


def under(frame, found):
    x, y, width, height = found["box"].values()
    left, top = np.floor(np.clip([x, y], 0, 1) * SIZE).astype(int)
    right, bottom = np.ceil(np.clip([x + width, y + height], 0, 1) * SIZE).astype(int)
    return frame[top:bottom, left:right]


def test_a_box_is_hidden_with_its_margin_and_nothing_else_is(hidden):
    expected = np.zeros((120, 160), bool)
    expected[36:84, 48:112] = True
    assert (hidden([[box(0.5, 0.5, 0.2)]] * 3, margin=0.5) == expected).all()


def test_one_sighting_is_hidden_before_and_after_though_no_track_confirms_it(hidden):
    frames = [[]] * 30 + [[box(0.5, 0.5, score=0.1)]] + [[]] * 40
    covered = hidden(frames, {"type": "track"}, objects="track")
    assert np.flatnonzero(covered[:, 60, 80]).tolist() == list(range(20, 56))


@pytest.mark.parametrize("seed", range(6))
def test_what_moves_stays_hidden_when_looks_are_sparse_or_miss_it(hidden, device, seed):
    chance = random.Random(seed)

    def walk():
        return boxes.drive(*((f, chance.random(), chance.random()) for f in range(0, 121, 30)))

    truth = boxes.together(walk(), walk())[:118]
    seen = [
        [o for o in objects if n in (0, 117) or chance.random() > 0.25] if n % 3 == 0 else None
        for n, objects in enumerate(truth)
    ]
    covered = hidden(seen, device=device)
    assert all(
        under(f, o).all() for f, objects in zip(covered, truth, strict=True) for o in objects
    )
    assert covered.mean() < 0.3


# Of a face that is a twentieth of the picture wide, and walks 8 of those in a second.
WALKS = {
    "in and out": [boxes.drive((0, -0.2, 0.5), (90, 1.2, 0.5), size=0.05)],
    "past each other": [
        boxes.drive((0, 0.05, 0.5), (60, 0.95, 0.5), size=0.05),
        boxes.drive((0, 0.95, 0.5), (60, 0.05, 0.5), size=0.05),
    ],
    "there and back": [boxes.drive((0, 0.1, 0.5), (36, 0.68, 0.5), (72, 0.1, 0.5), size=0.05)],
}


@pytest.mark.parametrize("every", [1, 3, 8, 24])
@pytest.mark.parametrize("walk", WALKS)
def test_a_walker_stays_hidden_between_rare_looks(hidden, walk, every):
    truth = boxes.together(*WALKS[walk])
    seen = [
        [o for o in objects if 0 <= o["box"]["x"] <= 0.95] if n % every == 0 else None
        for n, objects in enumerate(truth)
    ]
    covered = hidden(seen, lookahead=f"{0.4 + every / boxes.FPS}s")
    shown = [
        n for n, objects in enumerate(truth) if not all(under(covered[n], o).all() for o in objects)
    ]
    assert shown == []
    assert every > 3 or covered[:-every].mean() < 0.1


def test_all_is_hidden_where_the_detector_has_not_looked_on_both_sides(hidden):
    covered = hidden([None] * 2 + [[]] * 5 + [None] * 40 + [[]] * 5 + [None] * 2)
    assert np.flatnonzero(~covered.all((1, 2))).tolist() == [*range(2, 7), *range(47, 52)]


def test_all_is_hidden_in_a_crowd_past_the_limit(hidden):
    assert hidden([[box(0.1, 0.1)] * 301, [box(0.1, 0.1)] * 300])[0].all()
    crowd = [box((n % 20 + 0.5) / 20, (n // 20 + 0.5) / 15, 0.01) for n in range(300)]
    covered = hidden([crowd])[0]
    assert all(under(covered, found).all() for found in crowd)
    assert not covered.all()


def test_all_is_hidden_around_a_line_that_tells_of_a_failure(run, tmp_path, white):
    lines = [{"frame": n, "objects": []} for n in range(0, 9, 2)]
    lines[2]["error"] = "it failed"
    (tmp_path / "in.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    stages = {"type": "objects", "file": "in.jsonl"}, MASK
    assert run(pipeline(white(frames=9), *stages, out="out.y4m")).wait() == 0
    assert np.flatnonzero(scenes.luma(tmp_path / "out.y4m").max((1, 2)) == 0).tolist() == [3, 4, 5]


def test_a_large_object_gets_few_blocks(run, tmp_path):
    objects = boxes.write(tmp_path / "in.jsonl", [[box(0.7, 0.5, 0.4), box(0.1, 0.5, 0.1)]])
    mask = MASK | {"method": "pixelate", "block": 4, "margin": 0}
    source = pattern(pattern="noise", width=160, height=120, frames=1)
    assert run(pipeline(source, objects, mask, out="out.y4m")).wait() == 0
    rows = scenes.luma(tmp_path / "out.y4m")[0, 54:66]
    edges = np.flatnonzero(np.diff(rows, axis=1).any(0)) + 1
    assert [x for x in edges if 8 < x < 24] == [12, 16, 20]
    assert [x for x in edges if 80 < x < 144] == [96, 112, 128]


MOVING = {
    "crop": {"x": 8},
    "flip": {},
    "rotate": {"angle": 5},
    "resize": {"width": 99, "height": 99, "fit": "letterbox"},
    "undistort": {"field_of_view": 90},
    "warp": {"matrix": [[1, 0, 9], [0, 1, 0], [0, 0, 1]]},
}


@pytest.mark.parametrize("taker", [MASK, {"type": "draw"}], ids=["mask", "draw"])
@pytest.mark.parametrize("kind", MOVING)
def test_a_stage_that_moves_the_picture_away_from_its_boxes_is_refused(
    run, tmp_path, white, kind, taker
):
    objects, moving = boxes.write(tmp_path / "in.jsonl", [[]]), {"type": kind, **MOVING[kind]}
    beside = taker | {"input": "cam", "objects": "objects"}
    for stages in ([objects, moving, taker], [moving, objects, beside]):
        process = run(pipeline(white(frames=1), *stages))
        assert process.wait() == 2
        assert f"since '{kind}' moves the picture" in process.log()
    assert run(pipeline(white(frames=1), moving, objects, taker)).wait() == 0


def test_a_camera_is_shown_only_while_its_detector_keeps_up(serve, tmp_path, white):
    os.mkfifo(tmp_path / "pipe")
    stages = {"type": "objects", "file": "pipe", "timeout": "1s"}, MASK
    service = serve(pipeline(white(), *stages))

    def levels():
        return scenes.luma(service.snapshot())[0][[10, 60], [10, 80]] > 128

    service.wait_until(lambda: service.output("none")["frames"], "a frame")
    assert not levels().any()
    with (tmp_path / "pipe").open("w") as pipe:
        first = service.source()["frames_in"]
        pipe.writelines(boxes.line(n, [box(0.5, 0.5)]) for n in range(first, first + 100))
    service.wait_until(lambda: levels().tolist() == [True, False], "the picture")
    service.wait_until(lambda: service.pipeline()["stages"]["objects"]["alarm"], "the alarm")
    service.pass_frames(15)
    assert not levels().any()
    assert "hidden whole, since 'objects'" in service.pipeline()["stages"]["mask"]["alarm"]


def test_a_reload_that_changes_what_feeds_the_mask_keeps_the_frames_coming(serve, tmp_path, white):
    objects = boxes.write(tmp_path / "in.jsonl", [[]] * 3000)
    service = serve(pipeline(white(), objects, MASK))
    for stages in ([objects, {"type": "gaussian"}, MASK], [objects, MASK]):
        service.pass_frames()
        service.reload(main=pipeline(white(), *stages))
        goal = service.output("none")["frames"] + 30
        service.wait_until(lambda goal=goal: service.output("none")["frames"] > goal, "frames")


def test_nothing_over_http_uncovers_an_object(serve, tmp_path, white):
    objects = boxes.write(tmp_path / "in.jsonl", [[]])
    stages = {"type": "levels"}, objects, MASK | {"input": "cam"}, {"type": "gaussian"}
    service = serve(pipeline(white(), *stages), http=TUNABLE)
    for name in ("cam", "levels", "objects"):
        assert service.ask(f"/api/pipelines/main/snapshot.jpg?stage={name}").code == 403
    assert service.ask("/api/pipelines/main/objects?stage=objects").code == 403
    for change in (
        {"cam": {"privacy": [[[0, 0], [1, 0], [0, 1]]]}},
        {"levels": {"gamma": 9}},
        {"objects": {"timeout": "9s"}},
        {"mask": {"margin": 0}},
        {"mask": {"objects": None, "polygons": []}},
    ):
        assert service.change(change).code == 403, change
    assert service.change({"gaussian": {"size": 9}}).code == 200

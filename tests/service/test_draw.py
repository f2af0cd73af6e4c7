"""The `draw` stage."""

import numpy as np
import pytest
from PIL import Image

import boxes
import scenes
from boxes import box
from program import pipeline

YELLOW = (255, 225, 60)


@pytest.fixture
def drawn(run, tmp_path):
    """Returns each frame as RGB."""

    def pictures(frames, *stages, device="cpu", size=(400, 300), **keys):
        source = scenes.plain(tmp_path / "black.y4m", 0, len(frames), size)
        objects = boxes.write(tmp_path / "in.jsonl", frames)
        colors = {"type": "convert", "name": "colors", "format": "nv12"}
        content = pipeline(
            source, colors, objects, *stages, {"type": "draw", **keys}, out="%03d.png"
        )
        assert run(content, "--overwrite", device=device).wait() == 0
        files = sorted(tmp_path.glob("*.png"))[: len(frames)]
        return np.array([np.array(Image.open(file).convert("RGB")) for file in files]).astype(int)

    return pictures


def test_a_box_is_outlined_until_the_next_look_or_for_a_second(drawn):
    pictures = drawn(
        [[box(0.5, 0.5, 0.2)], None, [], [box(0.5, 0.5, 0.2)]] + [None] * 30, labels=False
    )
    expected = np.zeros((300, 400), bool)
    expected[120:180, 160:240] = True
    expected[122:178, 162:238] = False
    assert ((pictures[0].max(2) > 100) == expected).all()
    assert np.flatnonzero(pictures.max((1, 2, 3)) > 100).tolist() == [0, 1, *range(3, 30)]


def test_a_label_has_the_class_and_score_and_stays_in_the_picture(drawn):
    def label(**keys):
        return drawn([[box(0.99, 0.01, 0.2, **keys)]])[0, :16].max(2) > 100

    plain = label()
    assert plain[0, -40:].all()
    assert 0.1 < 1 - plain[3:13, -40:].mean() < 0.6
    assert (label(score=0.5) != plain).any()
    assert label(label="delivery van").sum() > 1.5 * plain.sum()


def test_a_line_shows_its_counts_and_a_zone_its_events(drawn):
    line = {"type": "count", "line": [[0, 0.5], [1, 0.5]]}
    zone = {"type": "zone", "zones": [[[0.1, 0.7], [0.9, 0.7], [0.9, 0.98], [0.1, 0.98]]]}
    pictures = drawn(boxes.drive((0, 0.7, 0.2), (50, 0.7, 0.9)), {"type": "track"}, line, zone)
    assert pictures[0, 150, 390, :2] == pytest.approx(YELLOW[:2], abs=25)
    assert pictures[0, 160, 200].max() > 200 > pictures[0, 140, 200].max()
    changes = np.diff(pictures[:, 134:150, :190], axis=0).any((1, 2, 3))
    assert np.flatnonzero(changes).tolist() == [21]
    assert pictures[0, 250, 40, :2] == pytest.approx(YELLOW[:2], abs=25)
    assert pictures[-1, 250, 40, 1] < 0.7 * pictures[0, 250, 40, 1]


@pytest.mark.parametrize("size", [(1, 1), (17, 9), (401, 301)])
@pytest.mark.parametrize("pixels", ["gray", "nv12", "rgba"])
def test_a_thousand_objects_with_any_names_are_drawn_alike_everywhere(drawn, device, size, pixels):
    places = np.random.default_rng(3).random((1000, 2))
    frames = [[box(x, y, label='\t"é' * (n % 25) + "W") for n, (x, y) in enumerate(places)]]
    convert = {"type": "convert", "format": pixels}
    picture = drawn(frames, convert, size=size, device=device)
    assert picture.max() > 100
    assert device == "cpu" or (picture == drawn(frames, convert, size=size)).all()

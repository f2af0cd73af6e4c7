"""The `detect` stage on made-up models: layouts, classes and bad input."""

import json
import os
import random
import signal
import time

import numpy as np
import pytest
from PIL import Image

import models
import reference
import scenes
import video
from models import HEIGHT, WIDTH
from program import pattern, pipeline

SIZE = (320, 180)
FOUND = [((20, 16, 52, 60), 2, 0.9), ((70, 30, 100, 64), 0, 0.6), ((4, 40, 14, 50), 1, 0.2)]
SQUARE = pattern(frames=1, width=WIDTH, height=HEIGHT)
NAMES = {"names": "{0: 'person', 1: \"bird's nest\", 2: 'Straßenbahn'}"}


@pytest.fixture
def detect(run, tmp_path):
    """Runs a model, and returns the process."""

    def start(model, source=SQUARE, *arguments, device="cpu", environment=None, **keys):
        content = pipeline(source, {"type": "detect", "model": model, **keys}, log="out.jsonl")
        return run(content, "--overwrite", *arguments, device=device, environment=environment)

    return start


@pytest.fixture
def found(detect, tmp_path):
    def objects(*arguments, **keys):
        assert detect(*arguments, **keys).wait() == 0
        return scenes.lines(tmp_path / "out.jsonl")[0]["objects"]

    return objects


@pytest.fixture
def model(tmp_path):
    return lambda *arguments, **keys: models.of_kind(tmp_path / "m.onnx", *arguments, **keys)


def refusal(process):
    assert process.wait() == 2
    (line,) = process.log().splitlines()
    return line


@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize("kind", models.OUTPUTS)
def test_each_layout_gives_its_boxes_in_fractions_of_the_picture(found, model, device, kind, dtype):
    layout = kind.split()[0]
    source = pattern(frames=1, width=SIZE[0], height=SIZE[1])
    objects = found(model(kind, FOUND, dtype=dtype), source, layout=layout, device=device)
    assert [o["class"] for o in objects] == (["face"] * 2 if kind == "yunet" else ["2", "0"])
    assert [o["score"] for o in objects] == pytest.approx([0.9, 0.6], abs=0.005)
    x, y, width, height = reference.area(layout, SIZE, (WIDTH, HEIGHT))
    for given, (box, _, _) in zip(objects, FOUND, strict=False):
        expected = (np.array(box) - [x, y, x, y]) / [width, height, width, height]
        assert reference.corners(given) == pytest.approx(expected, abs=0.003)


@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize("kind", [kind for kind in models.OUTPUTS if " " not in kind])
def test_each_layout_is_given_its_own_tensor(found, model, tmp_path, kind, dtype):
    rgb = np.random.default_rng(1).integers(0, 256, (SIZE[1], SIZE[0], 3), np.uint8)
    Image.fromarray(rgb).save(tmp_path / "noise.png")
    found(model(kind, dtype=dtype), "noise.png", layout=kind, environment=models.STAND_IN)
    given = np.fromfile(tmp_path / "tensor.bin", dtype).reshape(1, 3, HEIGHT, WIDTH)
    expected = reference.tensor(kind, rgb, (WIDTH, HEIGHT))
    level = np.ptp(expected) / 200
    assert np.abs(given - expected).max() < 1.1 * level
    assert np.abs(given - expected).mean() < 0.1 * level


@pytest.mark.parametrize("kind", ["yolov5", "yolov8", "yolox", "rt_detr", "yunet"])
def test_a_layout_is_found_where_that_is_certain(found, model, kind):
    assert found(model(kind)) == found(model(kind), layout=kind) != []


def test_metadata_tells_an_end_to_end_model(found, model):
    assert len(found(model("yolo_end_to_end", metadata={"end2end": "True"}))) == 1


@pytest.mark.parametrize("kind", ["yolo_end_to_end", "yolox decoded", "detr", "rt_detr logits"])
def test_a_layout_is_asked_for_where_it_is_not(detect, model, kind):
    line = refusal(detect(model(kind, FOUND)))
    assert "set 'layout'" in line
    assert kind.split()[0] in line


def test_boxes_are_clipped_and_never_dropped(found, model):
    in_bars = [((-9, 5, 30, 40), 0, 0.9), ((100, 70, 140, 84.4), 0, 0.8)]
    first, second = found(model("yolov8", in_bars), pattern(frames=1, width=256, height=144))
    assert reference.corners(first) == pytest.approx([0, 0, 30 / 128, 28 / 72], abs=1e-3)
    assert reference.corners(second) == pytest.approx([100 / 128, 58 / 72, 1, 1], abs=1e-3)


def test_of_boxes_that_overlap_the_best_stays(found, model, device):
    rider = [((10, 10, 50, 50), 0, 0.9), ((10, 20, 50, 60), 1, 0.8)]
    doubles = [((12, 16, 50, 56), 0, 0.7), ((11, 10, 50, 50), 2, 0.6)]
    path = model("yolov8", doubles + rider)
    assert [o["score"] for o in found(path, device=device)] == [0.9, 0.8]
    assert len(found(path, overlap=1, device=device)) == 4


def test_only_the_best_thousand_are_given(found, tmp_path, device):
    places = [(x + 1, y + 1, 1, 1) for y in range(0, 80, 2) for x in range(0, 120, 2)]
    scores = np.random.default_rng(2).permutation(np.linspace(0.4, 0.99, len(places)))
    path = models.write(tmp_path / "m.onnx", {"out": np.c_[places, scores].T[None]})
    given = [o["score"] for o in found(path, layout="yolov8", device=device)]
    assert given == pytest.approx(sorted(scores)[:-1001:-1], abs=1e-4)


def test_classes_are_named_by_the_model_and_chosen_by_name_or_number(found, model, device):
    path = model("yolov8", FOUND, metadata=NAMES)

    def classes(**keys):
        return [o["class"] for o in found(path, confidence=0.15, device=device, **keys)]

    assert classes() == ["Straßenbahn", "person", "bird's nest"]
    assert classes(classes=["Person", 1]) == classes(classes="person, 1") == classes()[1:]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("labels.txt", "\ufeffant \r\nbee\r\ncat: wild\r\n\r\n".encode()),
        ("labels.txt", "ant\nbee\ncat: wild".encode("utf-16")),
        ("config.json", b'{"a": 1, "id2label": {"2": "cat: wild", "0": "ant", "1": "bee"}}'),
        ("data.yaml", b"path: x\nnames: [ant, bee, 'cat: wild']"),
    ],
)
def test_labels_are_read_as_people_save_them(found, model, tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    objects = found(model("yolov8", FOUND, metadata=NAMES), labels=name)
    assert [o["class"] for o in objects] == ["cat: wild", "ant"]


def test_sizes_that_a_model_leaves_open_are_set_by_its_keys(found, model):
    open_sizes = model(shape=("batch", 3, "height", "width"))
    (one,) = found(open_sizes, width=WIDTH, height=HEIGHT)
    assert one["box"] == {"x": 0.25, "y": 0.25, "width": 0.25, "height": 0.25}


@pytest.mark.parametrize(
    ("options", "keys", "cause"),
    [
        ({}, {"layout": "yolov5"}, "output0 [1, 7, 252], which is not what yolov5 gives"),
        ({}, {"layout": "detr"}, "which may be yolov8"),
        ({}, {"classes": ["person"]}, "no class 'person'; it does not name them, so set 'labels'"),
        ({}, {"classes": [3]}, "numbers from 0 to 2"),
        ({}, {"classes": []}, "a list of 1 to"),
        ({"metadata": NAMES}, {"classes": ["persn"]}, "did you mean 'person'?"),
        ({"metadata": {"task": "obb"}}, {}, "no upright boxes"),
        ({}, {"labels": models.COCO}, "names 80 classes, but as yolov8 the model has 3"),
        ({}, {"labels": "none.txt"}, "none.txt': No such file"),
        ({}, {"width": 640}, "width is fixed at 128"),
        ({"shape": (1, HEIGHT, WIDTH, 3)}, {}, "must be one picture: [1, 3, height, width]"),
        ({"shape": (4, 3, HEIGHT, WIDTH)}, {}, "its input is images [4, 3, 96, 128]"),
        ({"shape": (1, 3, 64, 8192)}, {}, "from 1 to 4096"),
        ({"dtype": "uint8"}, {}, "of float32 or float16"),
    ],
)
def test_a_model_that_does_not_go_with_its_keys_is_refused(detect, model, options, keys, cause):
    assert cause in refusal(detect(model(**options), **keys))


def test_a_file_that_is_no_detector_is_refused(detect, tmp_path):
    (tmp_path / "yolo.pt").write_bytes(b"PK\3\4" + bytes(100))
    (tmp_path / "cut.onnx").write_bytes(models.of_kind(tmp_path / "m.onnx").read_bytes()[:999])
    classifier = models.write(tmp_path / "m.onnx", {"logits": np.zeros((1, 1000))})
    assert "export it as .onnx" in refusal(detect("yolo.pt"))
    assert "cut.onnx': it is no model" in refusal(detect("cut.onnx"))
    assert "No such file" in refusal(detect("none.onnx"))
    assert "not a plain file" in refusal(detect("."))
    assert "logits [1, 1000], which fits no layout" in refusal(detect(classifier))


@pytest.mark.parametrize(("row", "value"), [(4, np.nan), (6, np.inf), (0, np.nan), (5, 7.5)])
def test_numbers_that_are_no_scores_or_places_give_no_box(detect, tmp_path, device, row, value):
    outputs = models.OUTPUTS["yolov8"](FOUND)
    outputs["output0"][0, row, 7] = value
    process = detect(models.write(tmp_path / "m.onnx", outputs), device=device)
    assert process.wait() == 0
    assert "warning: stage 'detect': the model gave numbers that are not finite" in process.log()
    (line,) = scenes.lines(tmp_path / "out.jsonl")
    assert line["objects"] == []
    assert "not finite" in line["error"]


def test_without_the_library_it_says_how_to_get_it(detect, model, edgepipe):
    without = {"EDGEPIPE_ONNXRUNTIME": "/nowhere/libonnxruntime.so"}
    doctor = edgepipe("doctor", environment=without)
    assert doctor.wait() == 0
    for text in (refusal(detect(model(), environment=without)), doctor.log()):
        assert "pip install" in text
        assert "JetPack 6 or 7.2" in text


def test_the_library_is_found_in_the_folder_that_pip_has_filled(found, model, tmp_path):
    library = tmp_path / "wheel/onnxruntime/capi/libonnxruntime.so.1.99"
    library.parent.mkdir(parents=True)
    library.symlink_to(os.environ["EDGEPIPE_ONNXRUNTIME"])
    assert found(model(), environment={"EDGEPIPE_ONNXRUNTIME": str(tmp_path / "wheel")})


def test_a_missing_model_names_the_option_that_gives_one(edgepipe):
    line = refusal(edgepipe("run", "count", "-i", "test://", "-o", "null://"))
    assert line.endswith("give --set detect.model=...")


def test_a_file_gives_the_same_lines_however_slow_the_model_is(detect, model, tmp_path):
    def lines():
        source = pattern(frames=20, fps=25)
        arguments = model(), source, "--report", "report.json"
        assert detect(*arguments, fps=10, environment=models.STAND_IN).wait() == 0
        return scenes.lines(tmp_path / "out.jsonl")

    quick = lines()
    assert [line["frame"] for line in quick] == [0, 3, 5, 8, 10, 13, 15, 18]
    (tmp_path / "fault-slow").touch()
    assert lines() == quick
    assert json.loads((tmp_path / "report.json").read_text())["providers"] == {"detect": "cpu"}


def random_graph(chance, model):
    """Returns stages that detect, draw, hide and join in any order, from any picture."""
    stages, detectors, names = [], [], ["cam"]
    for number in range(chance.randint(3, 7)):
        kind = chance.choice(["detect", "mask", "mask", "draw"]) if detectors else "detect"
        stage = {"type": kind, "name": f"s{number}", "input": chance.choice(names)}
        if kind == "detect":
            stage |= {"model": model, **chance.choice([{}, {"fps": 3}, {"fps": 10}])}
            detectors.append(stage["name"])
        else:
            stage["objects"] = chance.choice(detectors)
        if kind == "mask":
            stage["lookahead"] = chance.choice(["50ms", "400ms", "1s"])
        stages.append(stage)
        names.append(stage["name"])
    return [*stages, {"type": "mosaic", "input": names, "width": 128, "height": 96}], detectors


@pytest.mark.parametrize("seed", range(12))
def test_any_graph_takes_a_whole_file_and_gives_the_same_twice(run, model, tmp_path, seed):
    stages, detectors = random_graph(random.Random(seed), model())
    log = {"uri": "out.jsonl", "input": detectors[-1]}
    source = pattern(frames=90, width=64, height=48)
    results = []
    for flight in ("1", "4"):
        process = run(
            pipeline(source, *stages, out="out.y4m", log=log),
            "--overwrite",
            "--frames-in-flight",
            flight,
        )
        assert process.wait() == 0
        assert "hidden whole" not in process.log()
        results.append(scenes.luma(tmp_path / "out.y4m", (128, 96)))
    assert len(results[0]) == 90
    assert (results[0] == results[1]).all()
    assert scenes.lines(tmp_path / "out.jsonl")[-1]["frame"] >= 80


def test_a_source_beside_a_mask_does_not_run_far_ahead(run, model, tmp_path):
    (tmp_path / "fault-slow").touch()
    stages = [
        {"type": "detect", "model": model()},
        {"type": "mask", "objects": "detect"},
        {"type": "blend", "name": "both", "input": ["other", "short"]},
        {"type": "blend", "name": "marked", "input": ["mask", "short"]},
        {"type": "mosaic", "input": ["both", "marked"], "width": 64, "height": 48},
    ]
    content = pipeline(pattern(frames=1000), *stages)
    content["sources"] |= {"other": pattern(frames=100_000), "short": pattern(frames=1)}
    process = run(content, "--report", "report.json", environment=models.STAND_IN)
    process.wait_until(lambda: "runs on" in process.log(), "the model")
    time.sleep(1.5)
    (tmp_path / "fault-slow").unlink()
    process.send(signal.SIGINT)
    process.wait()
    sources = json.loads((tmp_path / "report.json").read_text())["sources"]
    assert sources["other"]["frames"] < sources["cam"]["frames"] + 100


def test_a_detector_gets_every_frame_of_a_picture_that_no_output_takes(run, model, tmp_path):
    first = {"type": "detect", "model": model()}
    stages = first, {"type": "draw"}, first | {"name": "second"}
    assert run(pipeline(pattern(frames=40), *stages, log="out.jsonl")).wait() == 0
    assert len(scenes.lines(tmp_path / "out.jsonl")) == 40


def test_a_mask_hides_no_whole_frame_before_a_pause_in_the_video(run, model, tmp_path):
    pauses = ["-vf", "scale=64:48,setpts=PTS+floor(N/7)*3/TB", "-vsync", "passthrough"]
    video.make(tmp_path / "in.mkv", *video.encoder_options(), *pauses, frames=28)
    stages = {"type": "detect", "model": model(), "fps": 2}, {"type": "mask", "objects": "detect"}
    process = run(pipeline("in.mkv", *stages))
    assert process.wait() == 0
    assert "Processed 28 frames" in process.log()
    assert "hidden whole" not in process.log()


def test_a_batch_loads_its_model_once(edgepipe, model, tmp_path):
    videos = [scenes.make(tmp_path / f"{name}.mkv", 0.2) for name in "abc"]
    arguments = "--set", f"detect.model={model()}", "-o", "out", "--jobs", "1"
    process = edgepipe("batch", "detect", *videos, *arguments)
    assert process.wait() == 0
    assert process.log().count("runs on") == 1
    assert len(list((tmp_path / "out").glob("*.mkv"))) == 3

"""ONNX models that a test makes up, in each layout, and where real ones are."""

import os
import sys
from pathlib import Path

import numpy as np
import pytest

import scenes

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
if not os.environ.get("EDGEPIPE_ONNXRUNTIME"):
    pytest.skip("needs ONNX Runtime, which ./dev test installs", allow_module_level=True)
LIBRARY = Path(os.environ["EDGEPIPE_ONNXRUNTIME"])
sys.path.append(str(LIBRARY.parents[2]))  # Its wheel has the module for Python too.
onnx = pytest.importorskip("onnx")

PROGRAM = Path(os.environ["EDGEPIPE_PROGRAM"]).resolve()
STAND_IN = {
    "EDGEPIPE_ONNXRUNTIME": str(PROGRAM.parent / "stand-ins/onnxruntime/libonnxruntime.so"),
    "STAND_IN_ONNXRUNTIME": str(LIBRARY),
}
COCO = Path(__file__).parents[2] / "pipelines/coco.txt"
WIDTH, HEIGHT = 128, 96
CLASSES = 3
CELLS = [
    (x, y, stride)
    for stride in (8, 16, 32)
    for y in range(HEIGHT // stride)
    for x in range(WIDTH // stride)
]
_TYPES = {"float32": 1, "uint8": 2, "int64": 7, "float16": 10}


def real(name):
    return scenes.media(f"models/{name}.onnx")


def write(path, outputs, dtype="float32", shape=(1, 3, HEIGHT, WIDTH), more=None, metadata=None):
    """Writes a model that gives these arrays, whatever it is shown. `more` has further inputs."""
    make = onnx.helper
    kind = _TYPES[dtype]
    inputs = [make.make_tensor_value_info("images", kind, shape)]
    inputs += [make.make_tensor_value_info(name, 7, size) for name, size in (more or {}).items()]
    nodes = [
        make.make_node("Cast", ["images"], ["numbers"], to=1),
        make.make_node("ReduceMean", ["numbers"], ["mean"], keepdims=0),
        make.make_node("Sub", ["mean", "mean"], ["zero"]),
    ]
    constants, results = [], []
    for name, values in outputs.items():
        own = 7 if values.dtype.kind == "i" else kind
        constants.append(onnx.numpy_helper.from_array(values.astype(np.float32), f"{name}.fixed"))
        nodes.append(make.make_node("Add", [f"{name}.fixed", "zero"], [f"{name}.sum"]))
        nodes.append(make.make_node("Cast", [f"{name}.sum"], [name], to=own))
        results.append(make.make_tensor_value_info(name, own, values.shape))
    graph = make.make_graph(nodes, "made up", inputs, results, constants)
    model = make.make_model(graph, ir_version=7, opset_imports=[make.make_opsetid("", 13)])
    make.set_model_props(model, metadata or {})
    onnx.save(model, str(path))
    return path


def _centered(box):
    left, top, right, bottom = box
    return np.array([(left + right) / 2, (top + bottom) / 2, right - left, bottom - top])


def _rows(found, count):
    """Returns the centre, size, objectness and class scores of each, spread over the rows."""
    table = np.zeros((count, 5 + CLASSES))
    for number, (box, label, score) in enumerate(found):
        row = table[(7 + 83 * number) % count]
        row[:5] = [*_centered(box), np.sqrt(score)]
        row[5:] = 0.1
        row[5 + label] = np.sqrt(score)
    return table


def _in_cells(table):
    for row, (x, y, stride) in zip(table, CELLS, strict=True):
        if row[4]:
            row[:4] = [*(row[:2] / stride - (x, y)), *np.log(row[2:4] / stride)]
    return table


def _yolov8(found):
    table = _rows(found, len(CELLS))
    return {"output0": np.hstack([table[:, :4], table[:, 5:] * table[:, 4:5]]).T[None]}


def _list(found):
    rows = [[*box, score, label] for box, label, score in found]
    return np.array(rows + [[0.0] * 6] * (30 - len(rows)))[None]


def _queries(found, softmax):
    table = _rows(found, 20)
    scores = np.clip(table[:, 5:] * table[:, 4:5], 1e-4, None)
    if softmax:
        scores[scores < 0.1] = 1e-4
        logits = np.log(np.hstack([scores, 1 - scores.sum(1, keepdims=True)])) + 2
    else:
        logits = np.log(scores / (1 - scores))
    return {"logits": logits[None], "pred_boxes": (table[:, :4] / ([WIDTH, HEIGHT] * 2))[None]}


def _triple(found):
    table = _list(found)
    return {"labels": table[..., 5].astype(int), "boxes": table[..., :4], "scores": table[..., 4]}


def _yunet(found):
    table = _in_cells(_rows([(box, 0, score**2) for box, _, score in found], len(CELLS)))
    strides = np.array(CELLS)[:, 2]
    parts = {"cls": slice(5, 6), "obj": slice(4, 5), "bbox": slice(4)}
    return {
        f"{name}_{stride}": table[strides == stride, columns][None]
        for name, columns in parts.items()
        for stride in (8, 16, 32)
    }


# Each takes a list of (corners in the input's pixels, class, score), and gives the outputs.
OUTPUTS = {
    "yolov5": lambda found: {"output0": _rows(found, 3 * len(CELLS))[None]},
    "yolov8": _yolov8,
    "yolo_end_to_end": lambda found: {"output0": _list(found)},
    "yolox": lambda found: {"output": _in_cells(_rows(found, len(CELLS)))[None]},
    "yolox decoded": lambda found: {"output": _rows(found, len(CELLS))[None]},
    "detr": lambda found: _queries(found, softmax=True),
    "rt_detr": _triple,
    "rt_detr logits": lambda found: _queries(found, softmax=False),
    "yunet": _yunet,
}
MORE_INPUTS = {"rt_detr": {"orig_target_sizes": [1, 2]}, "detr": {"pixel_mask": [1, 64, 64]}}
ONE = [((32, 24, 64, 48), 1, 0.9)]


def of_kind(path, kind="yolov8", found=ONE, **options):
    return write(path, OUTPUTS[kind](found), more=MORE_INPUTS.get(kind), **options)


def stage(path, **keys):
    """Returns a detect stage whose model always finds one object."""
    return {"type": "detect", "model": of_kind(path / "model.onnx"), **keys}

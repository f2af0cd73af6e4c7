"""The manual's pipelines, the JSON Schemas and bash completion."""

import json
import os
import re
import subprocess
from pathlib import Path

import jsonschema
import pytest
import yaml
from PIL import Image

from program import write_yaml

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
PROGRAM = Path(os.environ["EDGEPIPE_PROGRAM"]).resolve()
LENS = {
    "width": 1280,
    "height": 720,
    "k": [600, 0, 640, 0, 600, 360, 0, 0, 1],
    "d": [-0.2] + [0] * 4,
}


def examples():
    for page in PAGES:
        blocks = re.findall(r"^```yaml\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
        for number, block in enumerate(map(yaml.safe_load, blocks), 1):
            content = {"stages": block} if isinstance(block, list) else block
            yield f"{page.stem}-{number}", content


EXAMPLES = dict(examples())
SERVICES = {name: content for name, content in EXAMPLES.items() if "pipelines" in content}
PIPELINES = {name: content for name, content in EXAMPLES.items() if name not in SERVICES}


def schema_errors(kind, content):
    schema = json.loads((ROOT / f"config/{kind}.schema.json").read_text())
    return [error.message for error in jsonschema.Draft7Validator(schema).iter_errors(content)]


@pytest.mark.parametrize("name", PIPELINES)
def test_an_example_runs(edgepipe, tmp_path, name):
    """On a pattern in place of each source. Only the outputs that are files beside it are kept."""
    content = PIPELINES[name]
    stages = content.get("stages", [])
    if any(stage["type"] == "kernel" for stage in stages):
        pytest.skip("it needs a GPU; KernelChecks compiles it")
    for stage in stages:
        if stage["type"] == "detect":
            models = pytest.importorskip("models")
            names = "{0: person, 1: car, 2: face}"
            (tmp_path / "coco.txt").write_text("person\ncar\nface\n")
            models.of_kind(tmp_path / stage["model"], metadata={"names": names})
    Image.new("RGBA", (8, 8)).save(tmp_path / "logo.png")
    (tmp_path / "look.cube").write_text("LUT_1D_SIZE 2\n0 0 0\n1 1 1\n")
    (tmp_path / "boxes.jsonl").write_text('{"frame": 0, "objects": []}\n')
    write_yaml(tmp_path / "lens.yaml", LENS)
    inputs = [n for stage in stages if isinstance(stage.get("input"), list) for n in stage["input"]]
    sources = content.get("sources") or inputs or ["input"]
    arguments = []
    for source in sources:
        arguments += ["-i", f"{source}=test://", "--set", f"{source}.frames=2"]
    for output, keys in content.get("outputs", {"output": {"uri": "://"}}).items():
        if "://" in keys["uri"] or keys["uri"].startswith("/"):
            arguments += ["-o", f"{output}=null://"]
    file = write_yaml(tmp_path / "example.yaml", content)
    process = edgepipe("run", file, "--device", "cpu", "--report", "report.json", *arguments)
    assert process.wait() == 0
    assert json.loads((tmp_path / "report.json").read_text())["frames_out"] >= 1


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https:)([\w./-]*)#?([\w-]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]


@pytest.mark.parametrize("number", [0, 2], ids=["stage", "output"])
def test_a_contributors_example_compiles(number):
    page = (ROOT / "CONTRIBUTING.md").read_text()
    code = re.findall(r"```cpp\n(.*?)```", page, re.DOTALL)[number]
    options = ["-std=c++20", "-fsyntax-only", "-DEDGEPIPE_WITH_CUDA=0", "-I.", "-Isrc", "-xc++"]
    compiler = os.environ.get("CXX", "c++")
    result = subprocess.run([compiler, *options, "-"], input=code, text=True, cwd=ROOT)
    assert result.returncode == 0


@pytest.mark.parametrize("kind", ["pipeline", "service"])
def test_a_schema_is_current(kind):
    made = subprocess.run([PROGRAM, "schema", kind], capture_output=True, check=True).stdout
    assert made == (ROOT / f"config/{kind}.schema.json").read_bytes(), "run `edgepipe schema`"
    jsonschema.Draft7Validator.check_schema(json.loads(made))


def test_the_schemas_take_every_shipped_file_and_example():
    def shipped(*patterns):
        return [yaml.safe_load(file.read_text()) for each in patterns for file in ROOT.glob(each)]

    for content in [*shipped("pipelines/**/*.yaml", "config/camera.yaml"), *PIPELINES.values()]:
        # A shipped pipeline leaves the model to --set.
        assert schema_errors("pipeline", content) in ([], ["'model' is a required property"])
    for content in [*shipped("config/service.yaml"), *SERVICES.values()]:
        assert schema_errors("service", content) == []
    assert schema_errors("pipeline", {"stages": [{"type": "box", "size": "${SIZE}"}]}) == []


@pytest.mark.parametrize(
    "content",
    [
        {"stage": []},
        {"stages": [{"type": "blur"}]},
        {"stages": [{"size": 3}]},
        {"stages": [{"type": "gaussian", "size": 4}]},
        {"stages": [{"type": "gaussian", "gamma": 2}]},
        {"stages": [{"type": "levels", "gamma": "high"}]},
        {"stages": [{"type": "lut"}]},
        {"stages": [{"type": "motion", "cooldown": 2}]},
        {"sources": {"cam": {"uri": "test://", "privacy": [[[0, 0], [2, 0], [0, 1]]]}}},
        {"outputs": {"file": {"uri": "a.mp4", "codec": "vp9"}}},
    ],
)
def test_the_schema_refuses_what_check_refuses(edgepipe, tmp_path, content):
    assert schema_errors("pipeline", content)
    assert edgepipe("check", write_yaml(tmp_path / "bad.yaml", content)).wait() == 2


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("se", ["selftest", "serve"]),
        ("run e", ["edges", "enhance", "evening.yaml", "exposure"]),
        ("run --no-audio -i a=b.mp4 ev", ["evening.yaml"]),
        ("run custom/f", ["custom/focus-peaking"]),
        ("run --preview bin", ["binarize"]),
        ("run edges --pre", ["--preview"]),
        ("check edges --device c", ["cpu", "cuda"]),
        ("run -i e", []),
        ("batch edges e", []),
        ("serve e", ["evening.yaml"]),
        ("stages m", ["mask", "median", "morphology", "mosaic", "motion"]),
    ],
)
def test_bash_completes(tmp_path, line, offered):
    for name in ("evening.yaml", "evening.mp4"):
        (tmp_path / name).touch()
    script = """source "$1"; COMP_LINE="edgepipe $3" COMP_POINT=$((9 + ${#3}))
        read -ra COMP_WORDS <<<"${COMP_LINE//=/ = }"; COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        _edgepipe "$2" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
    command = ["bash", "-c", script, "-", ROOT / "config/edgepipe.bash", PROGRAM, line]
    result = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=True)
    assert (sorted(result.stdout.split()), result.stderr) == (offered, "")

"""What runs a model, and what happens when that is slow or fails. The GPU is a stand-in."""

import json
import signal

import numpy as np
import pytest

import models
import scenes
from program import pattern, pipeline

ON_STAND_INS = models.PROGRAM.with_name("edgepipe-on-stand-ins")


@pytest.fixture
def options(tmp_path):
    """Those of a process that has the stand-ins."""
    environment = models.STAND_IN | {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    return {"program": ON_STAND_INS, "environment": environment | {"ORT_DISABLE_TELEMETRY": "0"}}


@pytest.fixture
def start(run, tmp_path, options):
    stage = models.stage(tmp_path)

    def started(**keys):
        (tmp_path / "runtime.txt").write_text("")
        content = pipeline(pattern(frames=3), stage | keys, log="out.jsonl")
        return run(content, "--overwrite", "--report", "report.json", device="cuda", **options)

    return started


@pytest.fixture
def outcome(start, tmp_path):
    """Returns the provider, what TensorRT did, and the log."""

    def finish(**keys):
        process = start(**keys)
        assert process.wait() == 0
        assert [len(line["objects"]) for line in scenes.lines(tmp_path / "out.jsonl")] == [1] * 3
        telemetry, *engines = (tmp_path / "runtime.txt").read_text().splitlines()
        assert telemetry == "ORT_DISABLE_TELEMETRY=1"
        report = json.loads((tmp_path / "report.json").read_text())
        return report["providers"]["detect"], engines, process.log()

    return finish


def test_an_engine_is_built_once_for_each_model(outcome, tmp_path):
    provider, engines, log = outcome()
    assert (provider, engines) == ("tensorrt", ["build float16"])
    assert "TensorRT is building an engine" in log
    assert outcome()[:2] == ("tensorrt", ["load float16"])
    models.of_kind(tmp_path / "model.onnx", found=[((8, 8, 40, 40), 0, 0.8)])
    assert outcome()[:2] == ("tensorrt", ["build float16"])


def test_an_engine_that_differs_from_the_cpu_is_never_used(outcome, tmp_path):
    (tmp_path / "fault-float16").touch()
    provider, engines, log = outcome()
    assert (provider, engines) == ("tensorrt", ["build float16", "build float32"])
    assert "gives other results than the CPU" in log
    assert outcome()[1] == ["load float32"]


def test_a_build_can_be_interrupted_and_leaves_nothing_that_is_used(start, outcome, tmp_path):
    (tmp_path / "fault-building").touch()
    process = start()
    process.wait_until(lambda: list(tmp_path.glob("cache/**/built")), "the build")
    process.send(signal.SIGINT)
    assert process.wait() in (0, 130)
    (tmp_path / "fault-building").unlink()
    assert outcome()[1] == ["build float16"]


def test_a_cache_that_cannot_be_written_is_reported(outcome, tmp_path):
    (tmp_path / "cache").touch()
    assert "each start builds it anew" in outcome()[2]


def test_a_provider_that_cannot_start_gives_way_to_the_next(outcome, start, tmp_path):
    (tmp_path / "fault-tensorrt").touch()
    provider, _, log = outcome()
    assert provider == "cuda"
    assert "cannot run on TensorRT: libnvinfer.so.10" in log
    (tmp_path / "fault-driver").touch()
    provider, _, log = outcome()
    assert provider == "cpu"
    assert "cannot run on CUDA: CUDA failure 34" in log

    asked_for = start(provider="cuda")
    assert asked_for.wait() == 1
    assert "the driver is a stub" in asked_for.log()


def test_a_model_that_fails_ends_a_files_run(start, tmp_path):
    (tmp_path / "fault-failing").touch()
    process = start(provider="cpu")
    assert process.wait() == 1
    assert "error: stage 'detect': the model failed: out of memory" in process.log()


def test_selftest_runs_a_model_on_each_provider_that_loads(edgepipe, tmp_path, options):
    (tmp_path / "fault-tensorrt").touch()
    process = edgepipe("selftest", **options)
    process.wait(600)
    rows = [line.split()[:5] for line in process.log().splitlines() if " detect on " in line]
    assert [(row[0], row[3]) for row in rows] == [
        ("skipped", "TensorRT"),
        ("passed", "CUDA"),
        ("passed", "the"),
    ]


def detector(service, name="main"):
    return service.pipeline(name)["stages"]["detect"]


def test_cameras_go_on_while_their_one_engine_is_built(serve, tmp_path, options):
    (tmp_path / "fault-building").touch()
    content = pipeline(pattern(), models.stage(tmp_path), {"type": "draw"})
    service = serve(content, {"other": content}, device="cuda", **options)
    service.wait_until(lambda: service.output("none")["frames"] > 20, "frames")
    assert (detector(service)["provider"], detector(service)["frames"]) == (None, 0)
    assert service.get("/healthz").code == 503

    (tmp_path / "fault-building").unlink()
    service.wait_until(
        lambda: detector(service)["frames"] and detector(service, "other")["frames"], "both"
    )
    assert service.try_reload() is None
    service.pass_frames()
    assert detector(service)["provider"] == "tensorrt"
    assert service.get("/healthz").code == 200
    assert (tmp_path / "runtime.txt").read_text().count("float16") == 1


def test_a_model_that_stalls_or_fails_holds_up_no_frame(serve, tmp_path):
    content = pipeline(pattern(), models.stage(tmp_path), {"type": "draw"})
    service = serve(content, environment=models.STAND_IN)
    service.wait_until(lambda: detector(service)["frames"], "a detection")
    (tmp_path / "fault-stalled").touch()
    looked, written = detector(service)["frames"], service.output("none")["frames"]
    service.wait_until(lambda: service.output("none")["frames"] > written + 45, "more frames")
    assert detector(service)["frames"] < looked + 10

    (tmp_path / "fault-failing").touch()
    (tmp_path / "fault-stalled").unlink()
    service.wait_until(lambda: detector(service)["alarm"], "the alarm")
    assert detector(service)["alarm"] == "the model failed: out of memory"
    assert b'stage_alarm{pipeline="main",stage="detect"} 1' in service.get("/metrics").body
    service.pass_frames()
    assert service.pipeline()["restarts"] == 0


def test_numbers_that_are_not_finite_raise_an_alarm(serve, tmp_path):
    path = models.write(tmp_path / "m.onnx", {"out": np.full((1, 7, 252), np.nan)})
    service = serve(pipeline(pattern(), {"type": "detect", "model": path}))
    assert "not finite" in service.wait_until(lambda: detector(service)["alarm"], "the alarm")
    assert service.get("/healthz").code == 503

"""SIGHUP: what changed is applied, and nothing else is disturbed."""

import itertools
import random
import signal

import pytest

import scenes
import video
from camera import Camera
from metrics import Metrics
from program import pattern, pipeline, segments, write_yaml
from support import free_port, is_listening, stream_uri
from viewer import RefusedError, Viewer


@pytest.fixture
def uri():
    return stream_uri()


@pytest.fixture
def archive(tmp_path):
    return tmp_path / "archive.mp4"


@pytest.fixture
def main(camera, uri, archive):
    """The pipeline that `service` starts with, for the test to edit."""
    return pipeline(camera.uri, live=uri, archive=archive)


@pytest.fixture
def service(serve, main):
    started = serve(main)
    started.pass_frames(1)
    return started


def test_stages_swap_between_two_frames(service, main, camera, play, uri, archive):
    player = play(uri)
    service.reload(main=main | {"stages": [video.BRIGHTEN]})
    player.wait_until(lambda pictures: pictures[-1].shows(video.BRIGHTENED), "the new stage")
    assert list(service.pipeline()["stages"]) == ["levels"]
    service.reload(main=main)
    player.wait_until(lambda pictures: pictures[-1].shows(video.GRAY), "the old picture")
    player.watch()
    seen, live, recorded = player.pictures(), service.tally("live"), service.tally("archive")
    service.stop()

    assert len(camera.connection_times) == 1
    (file,) = segments(archive)
    for pictures, tally in ((seen, live), (video.decode(file), recorded)):
        tally.assert_explains(pictures)
        assert all(p.shows(video.GRAY) or p.shows(video.BRIGHTENED) for p in pictures)
        looks = itertools.groupby(picture.shows(video.BRIGHTENED) for picture in pictures)
        assert [bright for bright, _ in looks] == [False, True, False]


def test_a_stage_that_changes_the_size_keeps_viewers(service, main, camera, view, uri, archive):
    viewer = view(uri)
    service.reload(main=main | {"stages": [{"type": "resize", "width": 160}]})
    viewer.watch(20)
    service.stop()
    assert len(camera.connection_times) == 1
    assert video.frame_sizes(viewer.save(archive.with_suffix(".h264"))) == [(320, 240), (160, 120)]
    assert [video.frame_sizes(file) for file in segments(archive)] == [[(320, 240)], [(160, 120)]]


def test_a_misspelt_key_changes_nothing_and_its_line_is_given(service, main, camera, view, uri):
    viewer = view(uri)
    service.reload(main=main | {"stages": [video.BRIGHTEN]})
    file = write_yaml(
        service.folder / "main.yaml", main | {"stages": [{"type": "levels", "gama": 3}]}
    )
    line = next(n for n, text in enumerate(file.read_text().splitlines(), 1) if "gama" in text)

    error = service.try_reload()
    assert f"main.yaml:{line}" in error
    assert "gama" in error
    assert f"main.yaml:{line}" in service.log()
    viewer.watch()
    assert service.picture().shows(video.BRIGHTENED)
    assert service.get("/healthz").code == 200

    service.reload(main=main)
    assert service.status()["reloads"] == {"applied": 2, "refused": 1, "error": None}
    metrics = Metrics(service)
    assert [metrics.value("reloads_total", result=r) for r in ("applied", "refused")] == [2, 1]
    assert len(camera.connection_times) == 1


def test_a_stage_that_a_reload_leaves_unread_is_warned_of(service, main):
    assert "reads 'lost'" not in service.log()
    stages = [{"name": "lost", "type": "flip"}, video.BRIGHTEN | {"input": "cam"}]
    service.reload(main=main | {"stages": stages})
    assert "no stage or output reads 'lost'" in service.log()


def test_one_mistake_holds_back_every_edit(service, main, camera, view, uri, archive):
    viewer, edited = view(uri), main | {"stages": [video.BRIGHTEN]}
    files, too_wide = service.files, {"type": "crop", "width": 1610}
    mistakes = {
        "second.yaml": lambda: files.write({"main": edited, "second": "stages: [{type: nope}]"}),
        "1610": lambda: files.write({"main": main | {"stages": [video.BRIGHTEN, too_wide]}}),
        "service.yaml": lambda: files.path.write_text("pipelines: {main: main.yaml"),
        "main.yaml": (service.folder / "main.yaml").unlink,
    }
    for named, make_mistake in mistakes.items():
        files.write({"main": edited})
        make_mistake()
        assert named in (service.try_reload() or "it was applied")
        viewer.watch(5)
        assert service.picture().shows(video.GRAY)
        assert list(service.status()["pipelines"]) == ["main"]
    assert len(camera.connection_times) == 1
    assert len(segments(archive)) == 1


def test_only_the_source_whose_keys_changed_is_reopened(serve, camera, keep, view, uri):
    steady = keep(Camera())
    main = pipeline(camera.uri, live={"uri": uri, "input": "cam"})
    main["sources"]["other"] = {"uri": steady.uri}
    main["outputs"]["other_out"] = {"uri": "null://", "input": "other"}
    service = serve(main)
    service.pass_frames(1)
    viewer = view(uri)

    main["sources"]["cam"]["latency"] = "100ms"
    service.reload(main=main)
    service.wait_until(lambda: camera.plays == 2 and len(camera.sessions) == 1, "one new session")
    viewer.watch(20)
    assert len(steady.connection_times) == 1


def test_a_new_bit_rate_keeps_viewers_and_the_other_outputs(serve, view, uri, archive):
    main = pipeline(pattern(pattern="noise"), live={"uri": uri, "bitrate": "4Mbps"}, file=archive)
    service = serve(main)
    service.pass_frames(1)
    viewer = view(uri)

    def bits_a_second():
        return 8 * sum(len(unit) for frame in viewer.frames[-video.FPS :] for unit in frame)

    service.wait_until(lambda: bits_a_second() > 2e6, "the first rate")
    main["outputs"]["live"]["bitrate"] = "1Mbps"
    service.reload(main=main)
    service.wait_until(lambda: bits_a_second() < 1.5e6, "the second rate")
    viewer.watch()
    assert video.decode(viewer.save(archive.with_suffix(".h264")))
    assert len(segments(archive)) == 1


def test_a_changed_recording_is_finished_and_reopened_alone(
    service, main, camera, view, uri, archive
):
    viewer, moved = view(uri), archive.with_name("moved.mkv")
    service.wait_until(lambda: segments(archive), "the first recording")
    main["outputs"]["archive"]["uri"] = moved
    service.reload(main=main)
    service.wait_until(lambda: segments(moved), "the second recording")
    viewer.watch()
    assert video.decode_all(segments(archive))
    assert len(camera.connection_times) == 1


@pytest.mark.parametrize("change", ["address", "codec", "credentials"])
def test_viewers_are_sent_away_when_their_stream_is_gone(
    service, main, camera, view, play, uri, archive, change
):
    viewer, new_uri = view(uri), uri
    if change == "address":
        new_uri = main["outputs"]["live"]["uri"] = stream_uri()
    elif change == "codec":
        main["outputs"]["live"]["codec"] = "h265"
    else:
        main["outputs"]["live"] |= {"user": "ann", "password": "made-up"}
        new_uri = uri.replace("//", "//ann:made-up@")
    service.reload(main=main)
    service.wait_until(lambda: not viewer.connected, "the old viewer to be dropped")
    service.pass_frames()

    assert play(new_uri).pictures()[0].shows(video.GRAY)
    if change == "codec":
        assert video.codec_of(uri) == "hevc"
    else:
        with pytest.raises((RefusedError, ConnectionRefusedError)):
            Viewer(uri)
    assert len(camera.connection_times) == 1
    assert len(segments(archive)) == 1


def test_added_pipelines_start_and_removed_ones_stop(service, main, camera, keep, view, uri):
    viewer, second_camera = view(uri), keep(Camera())
    port, recording = free_port(), service.folder / "second.mp4"
    second = pipeline(second_camera.uri, live=stream_uri(port=port), archive=recording)
    service.reload(main=main, second=second)
    service.wait_until(lambda: segments(recording), "the new pipeline's recording")
    view(stream_uri(port=port))

    service.reload(main=main)
    service.wait_until(lambda: not second_camera.sessions, "its camera to be closed")
    service.wait_until(lambda: not is_listening(port), "its port to be closed")
    assert list(service.status()["pipelines"]) == ["main"]
    assert 'pipeline="second"' not in Metrics(service).text
    assert video.decode_all(segments(recording))
    viewer.watch()
    assert len(camera.connection_times) == 1


def test_a_stream_moves_from_one_pipeline_to_another(service, main, play, uri):
    service.reload(renamed=main | {"stages": [video.BRIGHTEN]})
    service.pass_frames(1, pipeline="renamed")
    service.wait_for_output("live", "renamed", state="up")
    assert play(uri).pictures()[0].shows(video.BRIGHTENED)


def test_a_reload_while_the_camera_is_down_applies_when_it_returns(service, main, camera):
    camera.stop()
    service.wait_for_source(state="down")
    service.reload(main=main | {"stages": [video.BRIGHTEN]})
    camera.start()
    service.pass_frames(1)
    assert service.picture().shows(video.BRIGHTENED)


def test_a_burst_of_reloads_ends_on_the_last(service, main, camera, view, uri, archive):
    viewer, chance = view(uri), random.Random(1)
    choices = [{"type": "gaussian"}, {"type": "sobel"}, {"type": "resize", "width": 160}]
    for _ in range(30):
        service.reload(main=main | {"stages": chance.sample(choices, chance.randrange(3))})
        if chance.random() < 0.3:
            service.snapshot()
    service.files.write({"main": main | {"stages": [video.BRIGHTEN]}})
    for _ in range(20):
        service.send(signal.SIGHUP)
    service.wait_until(lambda: service.picture().shows(video.BRIGHTENED), "the last edit")
    viewer.watch()
    service.stop()
    assert len(camera.connection_times) == 1
    assert video.decode(viewer.save(archive.with_suffix(".h264")))
    assert video.decode_all(segments(archive))


@pytest.mark.parametrize("uri", ["mistyped.mp4", "gst://no_such_element"])
def test_a_source_that_cannot_exist_does_not_replace_one_that_works(serve, camera, uri):
    service = serve(pipeline(camera.uri))
    service.files.write({"main": pipeline(uri)})
    service.try_reload()
    assert service.status()["reloads"]["refused"] == 1
    service.pass_frames()
    assert service.source()["uri"] == camera.uri


def test_a_stage_that_takes_anothers_name_gets_none_of_its_results(serve, tmp_path):
    def looking(kind):
        source, log = pattern(width=1280, height=720), tmp_path / f"{kind}.jsonl"
        slow = {"type": "bilateral", "size": 9}  # So that frames are under way.
        return pipeline(source, slow, {"name": "look", "type": kind}, log=log)

    service = serve(looking("histogram"))
    for kind in ["motion", "histogram"] * 3:
        service.pass_frames(3)
        service.reload(main=looking(kind))
    assert service.pipeline()["restarts"] == 0
    service.stop()
    assert all("mean" in line for line in scenes.lines(tmp_path / "histogram.jsonl"))

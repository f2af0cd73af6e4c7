"""Privacy and mosaics, through reloads and changing cameras."""

import json

import pytest

import video
from camera import Camera
from program import pattern, pipeline, segments
from support import LOOPBACK, free_port, stream_uri

# The cameras' pictures have their numbers in the upper half, and gray in the lower.
LOWER_HALF = [[[0, 0.5], [1, 0.5], [1, 1], [0, 1]]]
UPPER_HALF = [[[0, 0], [1, 0], [1, 0.5], [0, 0.5]]]
MARKED = 40  # The gray of a dead camera's tile.


def test_privacy_holds_from_the_first_frame_through_reloads_and_a_new_size(serve, camera, tmp_path):
    archive = tmp_path / "archive.mp4"
    main = pipeline({"uri": camera.uri, "privacy": LOWER_HALF}, archive=archive)
    service = serve(main)
    service.pass_frames()
    assert service.picture(query="?stage=cam").shows(0)
    service.reload(main=main | {"stages": [{"type": "denoise"}]})
    camera.clip = video.h264_clip(size=(480, 272))
    camera.hang_up()
    service.wait_for_source(width=480)
    service.pass_frames()
    assert service.picture(query="?stage=cam").shows(0)

    main["sources"]["cam"]["privacy"] = [[[0, 0.5], [2, 0.5], [1, 1]]]
    service.files.write({"main": main})
    assert "2 is not from 0 to 1" in service.try_reload()
    service.pass_frames()
    service.stop()

    pictures = [picture for file in segments(archive) for picture in video.decode(file)]
    assert len({picture.number for picture in pictures}) >= 10
    assert all(picture.shows(0) for picture in pictures)


def test_new_polygons_keep_the_connection_and_erase_what_stages_remember(serve, camera):
    main = pipeline(camera.uri, {"type": "denoise", "sigma": 64, "frames": 64})
    service = serve(main)
    service.pass_frames()
    assert service.picture().shows(video.GRAY)
    main["sources"]["cam"]["privacy"] = LOWER_HALF
    service.reload(main=main)
    assert service.picture().shows(0)
    assert len(camera.connection_times) == 1


def test_no_frame_meets_the_polygons_of_another_camera(serve, camera, tmp_path):
    archive = tmp_path / "archive.mp4"
    gray = pipeline({"uri": camera.uri, "privacy": LOWER_HALF}, archive=archive)
    # Each hides its own half, and ends with that at the bottom. Mixed up, neither would.
    bars = pipeline(pattern(privacy=UPPER_HALF, fps=200), {"type": "flip", "direction": "vertical"})
    bars["outputs"] = gray["outputs"]
    service = serve(gray)
    for main in [bars, gray] * 3:
        service.pass_frames(3)
        service.reload(main=main)
    service.stop()
    assert all(picture.shows(0) for file in segments(archive) for picture in video.decode(file))


def test_a_mosaic_goes_on_while_a_camera_is_dead(serve, keep, camera, view):
    other, uri = keep(Camera(fps=10)), stream_uri()
    # The second camera's tile is the lower half.
    tiles = {"tiles": [[0, 0, 1, 1], [0, 0.5, 1, 0.5]], "width": 320, "height": 240}
    lower = {"type": "crop", "y": 120, "input": "other"}
    mosaic = {"type": "mosaic", "input": ["cam", "crop"], "timeout": "500ms", "fps": 20, **tiles}
    main = pipeline(camera.uri, lower, mosaic, live=uri)
    main["sources"]["other"] = {"uri": other.uri, "max_retry_delay": "100ms"}
    service = serve(main)

    def wait_for_tile(is_right, what):
        service.wait_until(lambda: is_right(service.picture().gray), what)

    service.pass_frames(source="mosaic")
    wait_for_tile(lambda gray: abs(gray - video.GRAY) < 5, "the second camera")
    viewer = view(uri)
    other.stop()
    wait_for_tile(lambda gray: abs(gray - MARKED) < 20, "the mark")
    viewer.watch()
    other.start()
    wait_for_tile(lambda gray: abs(gray - video.GRAY) < 5, "the camera's return")

    mosaic["fps"] = 10
    service.reload(
        main=main | {"stages": [{"name": "crop", "input": "other", **video.BRIGHTEN}, mosaic]}
    )
    viewer.watch()
    status = service.pipeline()
    assert (status["restarts"], list(status["outputs"])) == (0, ["live"])
    assert status["sources"]["mosaic"]["uri"] == "mosaic of cam, crop"
    assert len(camera.connection_times) == 1
    service.stop()


def test_a_duration_ends_a_mosaic_whose_camera_never_comes(run, tmp_path):
    content = pipeline(pattern(), {"type": "mosaic", "width": 320, "height": 120, "timeout": "2s"})
    content["sources"]["dead"] = {"uri": stream_uri()}
    process = run(content, "--duration", "0.5", "--report", tmp_path / "report.json")
    assert process.wait() == 0
    assert f"{content['sources']['dead']['uri']}: no picture" in process.log()
    assert 0 < json.loads((tmp_path / "report.json").read_text())["frames_in"] <= 15


@pytest.mark.parametrize("recorded", ["cam", "blend"])
def test_the_wait_for_a_dead_camera_freezes_no_tile_and_lengthens_no_file(run, tmp_path, recorded):
    blend = {"type": "blend", "input": ["cam", "other"]}
    mosaic = {"type": "mosaic", "input": ["blend", "dead"], "width": 320, "timeout": "2s"}
    names = [recorded, "mosaic"]
    outputs = {f"{name}_file": {"uri": tmp_path / f"{name}.y4m", "input": name} for name in names}
    content = pipeline(pattern(fps=10), blend, mosaic, **outputs)
    content["sources"] |= {"other": pattern(fps=10), "dead": {"uri": stream_uri()}}
    assert run(content, "--duration", "2").wait() == 0
    for name in names:
        frames = (tmp_path / f"{name}.y4m").read_bytes().split(b"FRAME\n")[1:]
        assert len(frames) / 2 < len(set(frames)) <= len(frames) <= 20, name


def over_a_dead_camera(source, path, **outputs):
    """Returns a pipeline that waits 3 s for a camera, and then records only the other's tile."""
    tiles = {"tiles": [[0, 0, 0.1, 0.1], [0, 0, 1, 1]], "width": 320, "height": 240}
    mosaic = {"type": "mosaic", "input": ["dead", "cam"], "timeout": "3s", **tiles}
    content = pipeline(source, mosaic, file=path, **outputs)
    content["sources"]["dead"] = {"uri": stream_uri()}
    return content


def test_a_streamed_file_begins_with_its_mosaic(run, tmp_path):
    clip, result = tmp_path / "clip.mp4", tmp_path / "result.y4m"
    video.make(clip, *video.encoder_options(), frames=30)
    content = over_a_dead_camera(clip, result, rtp=f"udp://{LOOPBACK}:{free_port()}")
    assert run(content, "--duration", "1").wait() == 0
    assert len({picture.number for picture in video.decode(result)}) > 15


def test_a_camera_that_dies_is_marked_and_ends_with_the_duration(run, camera, tmp_path):
    result, events = tmp_path / "result.y4m", tmp_path / "events.jsonl"
    source = {"uri": camera.uri, "max_retry_delay": "100ms"}
    stills = {"uri": tmp_path / "%03d.jpg", "input": "cam"}
    content = over_a_dead_camera(source, result, stills=stills)
    content["outputs"]["events"] = {"uri": events, "input": "cam"}
    process = run(content, "--duration", "2")
    process.wait_until(lambda: any(tmp_path.glob("*.jpg")), "a frame")
    camera.stop()
    assert process.wait() == 0
    assert abs(video.decode(result)[-1].gray - MARKED) < 20
    assert [json.loads(line)["event"] for line in events.read_text().splitlines()] == ["up", "down"]


def test_a_mosaic_drops_a_picture_that_lacks_new_polygons(serve, camera):
    tiles = {"tiles": [[0, 0, 0.1, 0.1], [0, 0, 1, 1]], "width": 320, "height": 240}
    main = pipeline(pattern(), {"type": "mosaic", "timeout": "1min", **tiles})
    main["sources"]["slow"] = {"uri": camera.uri}
    service = serve(main)
    service.pass_frames(source="slow")
    camera.stop()
    service.pass_frames(source="mosaic")
    assert service.picture().shows(video.GRAY)
    main["sources"]["slow"]["privacy"] = LOWER_HALF
    service.reload(main=main)
    service.pass_frames(source="mosaic")
    assert abs(service.picture().gray - MARKED) < 20


def test_a_blend_takes_its_size_from_a_first_camera_that_comes_late(serve, camera, tmp_path):
    archive = tmp_path / "archive.mp4"
    camera.stop()
    blend = {"type": "blend", "timeout": "100ms"}
    main = pipeline({"uri": camera.uri, "max_retry_delay": "100ms"}, blend, archive=archive)
    main["sources"]["logo"] = pattern(width=64, height=64)
    service = serve(main)
    service.pass_frames(source="logo")
    camera.start()
    service.pass_frames(source="blend")
    service.stop()
    assert [set(video.frame_sizes(file)) for file in segments(archive)] == [{(320, 240)}]


def test_a_camera_whose_stages_fail_restarts_without_the_mosaic(serve, keep, camera, view):
    other, uri = keep(Camera(fps=10)), stream_uri()
    usual = other.clip
    tiles = {"tiles": [[0, 0, 1, 1], [0, 0.5, 1, 0.5]], "width": 320, "height": 240}
    lower = {"type": "crop", "y": 120, "input": "other"}
    mosaic = {"type": "mosaic", "input": ["cam", "crop"], "timeout": "1min", **tiles}
    main = pipeline(camera.uri, lower, mosaic, live=uri)
    main["sources"]["other"] = {"uri": other.uri}
    service = serve(main)
    service.pass_frames(source="mosaic")
    viewer = view(uri)

    other.clip = video.h264_clip((320, 96))  # The crop lies outside it.
    service.wait_until(lambda: "other: " in (service.pipeline()["error"] or ""), "the failure")
    service.wait_until(lambda: abs(service.picture().gray - MARKED) < 20, "the mark")
    service.wait_until(lambda: service.pipeline()["restarts"] >= 2, "two restarts")
    viewer.watch()
    main["sources"]["cam"]["privacy"] = LOWER_HALF
    service.reload(main=main)
    assert service.picture(query="?stage=cam").shows(0)

    other.clip = usual
    service.wait_until(lambda: abs(service.picture().gray - video.GRAY) < 5, "the recovery")
    viewer.watch()
    assert len(camera.connection_times) == 1
    service.stop()

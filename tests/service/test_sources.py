"""Files and GStreamer descriptions as live sources, and pictures that change size."""

import itertools
import json
import time

import pytest

import video
from camera import Camera
from metrics import Metrics
from program import pipeline, segments
from support import stream_uri


@pytest.mark.parametrize(
    ("name", "keys"), [("clip.mp4", {"fps": 8}), ("clip.mp4", {"fps": 60}), ("%02d.png", {})]
)
def test_a_file_whose_times_are_replaced_loops_at_the_new_rate(serve, tmp_path, name, keys):
    video.make(tmp_path / name, size=(64, 48), frames=40)
    service = serve(pipeline({"uri": name, **keys}))
    service.pass_frames(12)
    fps = keys.get("fps", 30)
    service.wait_until(lambda: abs(service.source()["fps"] / fps - 1) < 0.15, "that rate")


def test_a_file_loops_at_its_own_speed(serve, tmp_path):
    clip, archive = tmp_path / "clip.mp4", tmp_path / "archive.mkv"
    video.make(clip, *video.encoder_options(), frames=20)
    started = time.monotonic()
    service = serve(pipeline(clip, archive=archive))
    service.pass_frames(90)
    tally = service.tally("archive")
    assert service.source()["reconnects"] == 0
    service.stop()
    elapsed = time.monotonic() - started

    (file,) = segments(archive)
    numbers = [picture.number for picture in video.decode(file)]
    assert len(numbers) + tally.dropped >= 90
    gaps = [(b - a - 1) % 20 for a, b in itertools.pairwise(numbers[: tally.written])]
    assert sum(gaps) <= tally.dropped, numbers
    assert len(numbers) / video.FPS <= elapsed
    assert video.frame_times(file)[-1] <= elapsed


@pytest.mark.parametrize("elements", ["", "! avdec_h264"], ids=["compressed", "raw"])
def test_run_loses_no_frame_of_a_finite_description(run, tmp_path, elements):
    clip, result, report = tmp_path / "clip.mp4", tmp_path / "out.y4m", tmp_path / "report.json"
    video.make(clip, *video.encoder_options(), frames=100)
    source = f"gst://filesrc location={clip} ! qtdemux ! h264parse {elements}"
    slow_stage = {"type": "gaussian", "size": 7}
    assert run(pipeline(source, slow_stage, file=result), "--report", report).wait() == 0
    assert [picture.number for picture in video.decode(result)] == list(range(100))
    assert json.loads(report.read_text())["frames_dropped"] == 0


def test_a_live_description_is_served(serve):
    caps = "video/x-raw,format=YUY2,width=320,height=240,framerate=30/1"
    service = serve(pipeline(f"gst://videotestsrc is-live=true pattern=white ! {caps}"))
    service.wait_for_source(state="up", width=320, height=240)
    assert service.picture().shows(255)


def test_a_cut_off_jpeg_is_dropped_and_counted(serve, tmp_path):
    video.make(tmp_path / "%03d.jpg", "-start_number", "0", "-pix_fmt", "yuvj420p", "-q:v", "2")
    damaged, archive = tmp_path / "020.jpg", tmp_path / "archive.mkv"
    damaged.write_bytes(damaged.read_bytes()[: damaged.stat().st_size * 2 // 3])
    uri = f"gst://multifilesrc location={tmp_path}/%03d.jpg ! image/jpeg,framerate=30/1"
    service = serve(pipeline({"uri": uri, "realtime": True}, archive=archive))
    service.pass_frames(45)

    service.wait_for_source(state="up", frames_damaged=1, reconnects=0)
    assert Metrics(service).value("frames_damaged_total", pipeline="main", source="cam") == 1
    tally = service.tally("archive")
    service.stop()
    pictures = video.decode_all(segments(archive))
    assert 20 not in [picture.number for picture in pictures]
    tally.assert_explains(pictures, never_sent=1)
    assert all(picture.shows(video.GRAY) for picture in pictures)


@pytest.mark.parametrize("reconnects", [0, 1], ids=["within a stream", "on reconnection"])
def test_a_new_picture_size_starts_a_new_file_and_keeps_viewers(
    serve, camera, view, tmp_path, reconnects
):
    sizes = [(640, 480), (1280, 720), (640, 480)]
    clips = [video.h264_clip(size, 30) for size in sizes]
    uri, archive = stream_uri(), tmp_path / "archive.mp4"
    camera.clip, camera.fps = clips[0], 15
    service = serve(pipeline(camera.uri, video.BRIGHTEN, live=uri, archive=archive))
    service.pass_frames(1)
    viewer = view(uri)

    for (width, height), clip in zip(sizes[1:], clips[1:], strict=True):
        camera.clip = clip
        if reconnects:
            camera.hang_up()
        service.wait_for_source(width=width, height=height)
        viewer.watch(10)
        assert video.frame_sizes(service.snapshot()) == [(width, height)]

    assert service.source()["reconnects"] == 2 * reconnects
    assert service.pipeline()["restarts"] == 0
    service.stop()
    seen = viewer.save(tmp_path / "seen.h264")
    assert video.frame_sizes(seen) == sizes
    assert [video.frame_sizes(file) for file in segments(archive)] == [[size] for size in sizes]
    for file in [seen, *segments(archive)]:
        assert all(picture.shows(video.BRIGHTENED) for picture in video.decode(file))


@pytest.mark.parametrize("keys", [{}, {"audio": False}], ids=["unset", "false"])
def test_a_cameras_sound_is_not_dropped_silently(serve, keep, keys):
    camera = keep(Camera(has_audio=True))
    service = serve(pipeline({"uri": camera.uri} | keys))
    service.pass_frames()
    assert service.log().count("its sound is not copied") == int(not keys)

"""Cameras that vanish, stall or never answer."""

import itertools
import re
import time

import pytest

import procfs
import video
from camera import Camera
from program import pipeline, segments
from support import PATIENCE, SANITIZED, stream_uri

SOON = {"max_retry_delay": "250ms"}


def test_viewers_and_recording_outlast_a_camera_that_is_gone_for_ten_seconds(
    serve, camera, play, tmp_path
):
    uri, archive = stream_uri(), tmp_path / "archive.mp4"
    source = {"uri": camera.uri, "max_retry_delay": "1s"}
    service = serve(pipeline(source, live=uri, archive=archive))
    service.pass_frames(30)
    player = play(uri)

    camera.stop()
    back = time.monotonic() + 10
    assert service.wait_for_source(state="down")["error"]
    assert service.get("/healthz").code == 503
    time.sleep(max(0, back - time.monotonic()))
    assert service.output("live")["viewers"] == 1
    camera.start()

    service.wait_for_source(state="up", error=None)
    player.watch(30)
    assert service.get("/healthz").code == 200
    assert service.pipeline()["restarts"] == 0
    assert service.source()["reconnects"] >= 2
    assert [output["failures"] for output in service.pipeline()["outputs"].values()] == [0, 0]
    service.stop()
    before, after = segments(archive)
    assert video.decode(before)
    assert video.decode(after)


def test_the_wait_between_attempts_doubles_up_to_its_cap(serve, camera):
    camera.busy = True
    service = serve(pipeline({"uri": camera.uri, "max_retry_delay": "1s"}))
    service.wait_until(lambda: len(camera.connection_times) >= 7, "seven attempts")
    waits = [b - a for a, b in itertools.pairwise(camera.connection_times[:7])]
    for wait, least in zip(waits, [0.25, 0.5, 1, 1, 1, 1], strict=True):
        assert wait >= 0.95 * least, waits
    assert min(waits[4:]) < 4, f"the wait kept on doubling: {waits}"


def test_a_refusal_is_reported_with_its_status(serve, camera):
    camera.busy = True
    error = serve(pipeline(camera.uri)).wait_for_source(state="down")["error"]
    assert re.search(r"\b503\b|Unavailable", error)


def test_a_camera_that_is_absent_at_start_is_picked_up_later(serve, camera):
    camera.stop()
    service = serve(pipeline({"uri": camera.uri, **SOON}))
    assert service.wait_for_source(state="down")["frames_in"] == 0
    camera.start()
    service.wait_for_source(state="up", error=None, width=320, height=240)
    assert service.picture().shows(video.GRAY)


@pytest.mark.parametrize("same_pipeline", [True, False], ids=["one pipeline", "two pipelines"])
def test_only_the_camera_that_stalls_is_reopened(serve, keep, same_pipeline):
    # The audio goes on, so only a watch on the frames notices.
    stalling, steady = keep(Camera(has_audio=True)), keep(Camera())
    main = pipeline({"uri": stalling.uri, "read_timeout": "1s", **SOON})
    if same_pipeline:
        main["sources"]["other"] = {"uri": steady.uri}
        main["outputs"] = {f"{n}_out": {"uri": "null://", "input": n} for n in main["sources"]}
        service, other = serve(main), ("other", "main")
    else:
        service, other = serve(main, {"second": pipeline(steady.uri)}), ("cam", "second")
    service.pass_frames()
    service.pass_frames(10, *other)

    stalling.sends_video = False
    service.wait_until(lambda: stalling.plays >= 2, "a new session")
    service.pass_frames(10, *other)
    stalling.sends_video = True
    service.pass_frames()

    assert len(steady.connection_times) == 1
    assert service.source(*other)["reconnects"] == 0
    assert service.pipeline()["restarts"] == 0
    service.wait_until(lambda: len(stalling.sessions) == 1, "the stalled session to be closed")


@pytest.mark.parametrize(
    ("fault", "deadline"),
    [("answers", "connect_timeout"), ("sends_video", "first_frame_timeout")],
    ids=["no answer", "no media"],
)
def test_a_silent_camera_is_given_up_on_at_its_deadline(serve, camera, fault, deadline):
    setattr(camera, fault, False)
    # The other deadlines are too far off to end the attempt.
    keys = dict.fromkeys(["connect_timeout", "first_frame_timeout", "read_timeout"], "2min")
    seconds = 5 if SANITIZED else 2
    service = serve(pipeline({"uri": camera.uri, **keys, deadline: f"{seconds}s", **SOON}))
    assert service.source()["state"] == "connecting"
    service.wait_until(lambda: service.source()["reconnects"] >= 1, "a second attempt")
    assert time.monotonic() - camera.connection_times[0] > seconds / 2
    assert service.source()["error"]
    setattr(camera, fault, True)
    service.pass_frames()


def test_a_camera_that_ends_its_stream_is_reopened(serve, camera):
    service = serve(pipeline({"uri": camera.uri, "read_timeout": "2min"}))
    service.pass_frames()
    camera.end_stream()
    service.wait_until(lambda: camera.plays == 2, "a new session")
    service.pass_frames()
    assert service.source()["reconnects"] == 1


def test_a_thousand_failed_attempts_leak_nothing(serve):
    service = serve(pipeline({"uri": stream_uri("closed"), "max_retry_delay": "10ms"}))

    def usage_after(attempts):
        service.wait_until(
            lambda: service.source()["reconnects"] >= attempts, f"{attempts} tries", 4 * PATIENCE
        )
        return procfs.usage(service.pid, 1, pick=min)  # As it is between two attempts.

    before, after = usage_after(100), usage_after(1100)
    print(f"after 100 attempts {before}, after 1,100 {after}")
    assert after.descriptors <= before.descriptors
    assert after.threads <= before.threads + 1  # GLib keeps idle threads for a while.
    assert SANITIZED or after.resident_kb - before.resident_kb < 1024
    assert len(service.log().splitlines()) < 100, "one fault floods the log"


def test_a_camera_that_hangs_up_again_and_again_leaks_nothing(serve, camera, view):
    uri = stream_uri()
    source = {"uri": camera.uri, "latency": "10ms", "max_retry_delay": "10ms"}
    service = serve(pipeline(source, live=uri))
    service.pass_frames(1)
    viewer = view(uri)

    def usage_after(hang_ups):
        for _ in range(hang_ups):
            plays = camera.plays
            camera.hang_up()
            service.wait_until(lambda plays=plays: camera.plays > plays, "a new session")
            viewer.watch(2)
            viewer.keep_alive()
        return procfs.usage(service.pid)

    before, after = usage_after(5), usage_after(20)
    assert after.descriptors <= before.descriptors
    assert after.threads <= before.threads + 1


def test_run_fails_if_the_first_connection_does(run):
    uri = stream_uri("closed")
    process = run(pipeline(uri))
    assert process.wait() == 1
    assert uri in process.log()


def test_run_reconnects_once_it_has_had_a_picture(run, camera, tmp_path):
    process = run(pipeline(camera.uri, file=tmp_path / "out.mkv"))
    process.wait_until((tmp_path / "out.mkv").exists, "the file")
    camera.hang_up()
    process.wait_until(lambda: camera.plays == 2, "a new session")
    camera.send_frames(60)
    process.stop()
    numbers = [picture.number for picture in video.decode(tmp_path / "out.mkv")]
    assert sum(b < a for a, b in itertools.pairwise(numbers)) == 1, numbers

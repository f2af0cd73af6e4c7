"""The RTSP server and those who watch it."""

import contextlib
import itertools
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

import procfs
import rtsp
import video
from program import pattern, pipeline
from support import PATIENCE, SANITIZED, free_port, stream_uri
from viewer import RefusedError, Viewer, is_keyframe

# With so few keyframes, one that a viewer gets soon was made for it.
RARE_KEYFRAMES = {"keyframe_interval": "1min"}


def serve_stream(serve, source, *stages, **keys):
    uri = stream_uri()
    service = serve(pipeline(source, *stages, live={"uri": uri, **keys}))
    service.pass_frames(1)
    return service, uri


@pytest.mark.parametrize("transport", ["tcp", "udp"])
@pytest.mark.parametrize(("codec", "name"), [("h264", "h264"), ("h265", "hevc")])
def test_ffmpeg_sees_every_processed_frame(serve, camera, play, codec, name, transport):
    service, uri = serve_stream(serve, camera.uri, video.BRIGHTEN, codec=codec)
    player = play(uri, transport=transport)
    pictures = player.watch(30)
    service.tally("live").assert_explains(pictures)
    assert all(picture.shows(video.BRIGHTENED) for picture in player.pictures())
    assert player.complaints() == ""
    assert service.output("live")["viewers"] == 1
    assert transport == "udp" or video.codec_of(uri) == name


def test_fifty_joins_each_start_with_a_keyframe_and_leak_nothing(serve, tmp_path):
    service, uri = serve_stream(serve, pattern(), **RARE_KEYFRAMES)
    firsts = tmp_path / "firsts.h264"

    def usage_after(joins):
        for number in range(joins):
            transport = "udp" if number % 2 else "tcp"
            # A UDP viewer that vanishes is kept until its session expires.
            with Viewer(uri, transport, says_goodbye=number % 4 != 0) as viewer:
                viewer.wait_for_frames(1)
            first = viewer.frames[0]
            assert {rtsp.SPS, rtsp.PPS, rtsp.IDR} <= set(map(rtsp.unit_type, first)), number
            with firsts.open("ab") as file:
                file.writelines(b"\0\0\0\1" + unit for unit in first)
        service.wait_for_output("live", viewers=0)
        return procfs.usage(service.pid)

    before, after = usage_after(10), usage_after(40)
    assert len(video.decode(firsts)) == 50
    assert after.descriptors <= before.descriptors
    assert after.threads <= before.threads + 1  # GLib keeps idle threads for a while.


def test_a_viewer_who_joins_later_shares_the_encode(serve, view):
    service, uri = serve_stream(serve, pattern(pattern="ball"), **RARE_KEYFRAMES)
    first = view(uri)
    first.watch(10)
    second = view(uri, "udp")
    second.watch(10)
    shared = [frame[-1] for frame in second.frames]
    first.watch(5)
    assert is_keyframe(second.frames[0])
    assert set(shared) <= {frame[-1] for frame in first.frames}
    assert service.output("live")["viewers"] == 2


def test_a_viewer_who_stops_reading_skips_to_a_keyframe_alone(serve, view, tmp_path):
    service, uri = serve_stream(serve, pattern(pattern="noise"), quality=100)
    steady = view(uri)
    slow = view(uri, receive_buffer=4096)
    slow.reading.clear()
    passed = service.source()["frames_in"]

    # This is far more than the kernel holds for a socket.
    def received():
        return sum(len(unit) for frame in steady.frames for unit in frame)

    service.wait_until(lambda: received() > 16_000_000, "16 MB to pass", 3 * PATIENCE)
    present = len(steady.frames)
    # A few frames are always on their way.
    assert present >= service.source()["frames_in"] - passed - service.tally("live").dropped - 15
    slow.reading.set()

    def places():
        slow_frames = list(slow.frames)
        steady.watch(2)
        place_of = {frame[-1]: place for place, frame in enumerate(list(steady.frames))}
        return [place_of.get(frame[-1]) for frame in slow_frames]

    service.wait_until(lambda: (places()[-1] or 0) > present, "the slow viewer to catch up")
    order = places()
    assert None not in order, "a frame is damaged, or the steady viewer missed it"
    skips = [index + 1 for index, (a, b) in enumerate(itertools.pairwise(order)) if b != a + 1]
    assert skips, "everything was queued for the slow viewer"
    assert all(is_keyframe(slow.frames[index]) for index in skips)
    assert video.decode(slow.save(tmp_path / "slow.h264"))
    assert video.decode(steady.save(tmp_path / "steady.h264"))


def test_memory_is_flat_while_nobody_watches(serve):
    if SANITIZED:
        pytest.skip("a sanitizer holds on to freed memory")
    service, uri = serve_stream(serve, pattern(width=64, height=48, fps=1000, pattern="noise"))
    with Viewer(uri) as viewer:
        viewer.watch()
    service.wait_for_output("live", viewers=0)
    service.pass_frames(500)
    before = procfs.usage(service.pid, 0.2)
    for _ in range(9):
        service.pass_frames(1000)  # Five minutes' worth at 30 fps, in all.
    after = procfs.usage(service.pid, 0.2)
    print(f"before {before}, after 9,000 frames {after}")
    assert after.resident_kb - before.resident_kb < 512
    with Viewer(uri) as viewer:
        viewer.watch()


def test_viewers_come_and_go_at_once_while_the_camera_and_stages_change(serve, camera):
    uri, source = stream_uri(), {"uri": camera.uri, "max_retry_delay": "10ms"}
    service = serve(pipeline(source, live=uri))
    service.pass_frames(1)

    def visit(number):
        with Viewer(uri, "udp" if number % 3 == 0 else "tcp") as viewer:
            viewer.wait_for_frames(1 + number % 5)
            return is_keyframe(viewer.frames[0])

    with ThreadPoolExecutor(4) as pool:
        visits = pool.map(visit, range(40))
        for size in (3, 5, 7):
            service.reload(main=pipeline(source, {"type": "gaussian", "size": size}, live=uri))
            camera.hang_up()
            service.pass_frames(8)
        assert all(visits)
    service.wait_for_output("live", viewers=0, failures=0)


def test_the_sixty_fifth_viewer_is_refused_until_one_leaves(serve):
    service, uri = serve_stream(serve, pattern(width=64, height=48, fps=10))
    with contextlib.ExitStack() as stack:
        with ThreadPoolExecutor(8) as pool:
            viewers = list(pool.map(lambda _: stack.enter_context(Viewer(uri)), range(64)))
        service.wait_for_output("live", viewers=64)
        with pytest.raises(RefusedError):
            Viewer(uri)
        viewers[0].close()
        service.wait_for_output("live", viewers=63)
        stack.enter_context(Viewer(uri)).watch(1)


def test_pipelines_share_a_port(serve, camera, play):
    port = free_port()
    plain, bright = stream_uri("plain", port), stream_uri("bright", port)
    second = pipeline(camera.uri, video.BRIGHTEN, live=bright)
    service = serve(pipeline(camera.uri, live=plain), {"second": second})
    service.wait_until(lambda: service.get("/healthz").code == 200, "both pipelines")
    assert play(plain).pictures()[0].shows(video.GRAY)
    assert play(bright).pictures()[0].shows(video.BRIGHTENED)
    with pytest.raises(RefusedError, match="404"):
        Viewer(stream_uri("neither", port))


def test_a_stream_asks_for_its_own_credentials(serve, play, view):
    port = free_port()
    front, back, free = (stream_uri(name, port) for name in ("front", "back", "free"))
    outputs = {
        "front": {"uri": front, "user": "ann", "password": "front-word"},
        "back": {"uri": back, "user": "bob", "password": "back-word"},
        "free": free,
    }
    serve(pipeline(pattern(), **outputs)).pass_frames(1)

    def is_refused(uri):
        command = ["ffprobe", "-v", "error", "-rtsp_transport", "tcp", uri]
        result = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
        return result.returncode != 0 and any(code in result.stderr for code in ("401", "404"))

    with pytest.raises(RefusedError, match="401"):
        Viewer(front)
    assert is_refused(front.replace("//", "//ann:mistaken@"))
    assert is_refused(front.replace("//", "//bob:back-word@"))
    play(front.replace("//", "//ann:front-word@"))
    play(back.replace("//", "//bob:back-word@"))
    view(free)

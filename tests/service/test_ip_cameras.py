"""A real RTSP server as the camera, and the oddities of cameras' streams."""

import subprocess
from urllib.parse import quote

import pytest

import video
from camera import Camera
from mediamtx import MediaMtx
from program import pipeline, segments
from support import free_port

PASSWORD = "made up@#%41/:pw"


@pytest.fixture
def mediamtx(keep, tmp_path):
    return keep(MediaMtx(tmp_path))


@pytest.fixture(params=["h264", "h265"])
def published(request, keep, mediamtx, tmp_path):
    """Gives the URI of a stream, and the file that MediaMTX logs to."""
    clip = tmp_path / "clip.mp4"
    video.make(clip, *video.encoder_options(request.param))
    keep(mediamtx.publishing(clip, "site/camera"))
    return mediamtx.uri("rtsp", "site/camera"), mediamtx.log


def assert_records_every_frame(serve, source, folder):
    archive = folder / "archive.mkv"
    service = serve(pipeline(source, archive=archive))
    service.pass_frames(45)
    status, tally = service.source(), service.tally("archive")
    service.stop()
    assert (status["width"], status["height"], status["reconnects"]) == (320, 240, 0)
    pictures = video.decode_all(segments(archive))
    assert len(pictures) + tally.dropped >= 45
    tally.assert_explains(pictures)
    assert all(picture.shows(video.GRAY) for picture in pictures)


@pytest.mark.parametrize("transport", ["tcp", "udp"])
def test_mediamtx_is_recorded(serve, published, transport, tmp_path):
    uri, log = published
    assert_records_every_frame(serve, {"uri": uri, "transport": transport}, tmp_path)
    assert f"is reading from path 'site/camera', with {transport.upper()}" in log.read_text()


@pytest.mark.parametrize("published", ["h264"], indirect=True)
def test_an_address_with_a_query_is_read(serve, published):
    uri, _ = published
    service = serve(pipeline(f"{uri}?channel=1&subtype=0"))
    service.pass_frames()
    assert service.source()["reconnects"] == 0


@pytest.mark.parametrize(
    ("path", "base"),
    [
        ("/cam/real?channel=1&subtype=0", "/cam/real?channel=1&subtype=0/"),
        ("/cam/real?channel=1", None),
        ("/live/?token=x", "/live/"),
        ("/stream?channel=1", "/"),
    ],
)
def test_a_track_is_asked_for_where_ffmpeg_asks(serve, camera, play, path, base):
    camera.base, uri = base, camera.uri.replace("/stream", path)
    play(uri)
    serve(pipeline(uri)).pass_frames(1)
    by_ffmpeg, ours = camera.setups
    assert ours == by_ffmpeg


def test_a_path_without_a_stream_is_named_as_the_cause(serve, mediamtx):
    uri = mediamtx.uri("rtsp", "site/camera")
    assert "no stream at this path" in serve(pipeline(uri)).wait_for_source(state="down")["error"]


def test_headers_that_are_only_in_the_sdp_reach_the_decoder(serve, camera, tmp_path):
    camera.repeats_headers = False
    assert_records_every_frame(serve, camera.uri, tmp_path)


def test_an_audio_track_is_ignored(serve, camera, tmp_path):
    camera.has_audio = True
    assert_records_every_frame(serve, camera.uri, tmp_path)


@pytest.mark.parametrize("scheme", ["Basic", "Digest"])
@pytest.mark.parametrize("place", ["keys", "uri"])
def test_a_password_full_of_punctuation_arrives_as_it_is(serve, keep, scheme, place):
    camera = keep(Camera(credentials=("the admin", PASSWORD), scheme=scheme))
    source = {"uri": camera.uri, "user": "the admin", "password": PASSWORD}
    if place == "uri":
        source = camera.uri.replace("//", f"//the%20admin:{quote(PASSWORD, safe='')}@")
    serve(pipeline(source)).pass_frames()
    assert camera.refusals == 0


def test_a_wrong_password_is_named_as_the_cause(serve, keep):
    camera = keep(Camera(credentials=("admin", PASSWORD)))
    service = serve(pipeline({"uri": camera.uri, "user": "admin", "password": "mistaken"}))
    error = service.wait_for_source(state="down")["error"].lower()
    assert camera.refusals > 0
    assert any(word in error for word in ("401", "unauthorized", "password")), error


@pytest.mark.parametrize("codec", ["h264", "h265"])
def test_a_marker_after_every_slice_does_not_end_the_frame(run, keep, tmp_path, codec):
    clip, out = tmp_path / f"clip.{codec}", tmp_path / "out.y4m"
    library = "x" + codec[1:]
    settings = [
        f"-{library}-params",
        "slices=4:aud=1:bframes=0:keyint=15:log-level=error:repeat-headers=1",
    ]
    source = ["-f", "lavfi", "-i", "testsrc2=s=320x256:r=30:d=2", "-c:v", f"lib{library}"]
    subprocess.run([*video.FFMPEG, *source, *settings, clip], check=True)
    frames = video.units_by_frame(clip.read_bytes(), codec)
    assert min(map(len, frames)) >= 4
    camera = keep(Camera(clip=frames, codec=codec, marks_every_unit=True))
    assert run(pipeline(camera.uri, out=out), "--duration", "1").wait() == 0
    ours = video.checksums(out)
    assert set(ours) <= set(video.checksums(clip))
    assert len(set(ours)) >= 15


def test_a_camera_that_marks_rightly_has_no_frame_held_back(serve, keep):
    camera = keep(Camera(stamp=lambda index, seconds: seconds if index < 20 else None))
    service = serve(pipeline({"uri": camera.uri, "read_timeout": "60s"}))
    service.wait_until(lambda: service.source()["frames_in"] == 20, "the last frame")


def only_udp(asked):
    return None if "TCP" in asked else f"{asked};server_port={free_port()}"


@pytest.mark.parametrize(
    ("transport", "used"),
    [
        (only_udp, "client_port"),
        (lambda asked: only_udp(asked) or "RTP/AVP;unicast", "client_port"),
        (lambda asked: asked.replace("/TCP", ""), "interleaved"),
    ],
    ids=["refused", "answered as UDP", "answered without its name"],
)
def test_a_camera_that_cannot_do_tcp_properly_is_recorded(serve, keep, tmp_path, transport, used):
    camera = keep(Camera(transport=transport))
    assert_records_every_frame(serve, camera.uri, tmp_path)
    assert used in camera.transports[-1]


def test_a_camera_that_has_neither_transport_is_named(run, keep):
    camera = keep(Camera(transport=lambda asked: None))
    assert "neither TCP nor UDP" in run(pipeline(camera.uri)).failure()


def test_a_transport_that_is_named_stays(run, keep):
    for camera, named, other in [
        (Camera(transport=only_udp), "tcp", "udp"),
        (Camera(), "udp", "tcp"),
    ]:
        line = run(pipeline({"uri": keep(camera).uri, "transport": named})).failure()
        assert f"does not send over {named.upper()}; set 'transport: {other}'" in line
        assert camera.transports == []


@pytest.mark.parametrize(("sent", "announced"), [("h264", "h265"), ("h265", "h264")])
def test_a_codec_that_is_not_the_one_announced_is_named(run, keep, sent, announced):
    form = "h264" if sent == "h264" else "hevc"
    delimit = ["-bsf:v", f"{form}_metadata=aud=insert", "-f", form]
    stream = video.make("-", *video.encoder_options(sent), *delimit, frames=30)
    camera = keep(Camera(clip=video.units_by_frame(stream, sent), codec=sent, announces=announced))
    line = run(pipeline(camera.uri)).failure()
    assert f"they are H.{sent[1:]} and the camera announces H.{announced[1:]}" in line

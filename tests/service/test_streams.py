"""RTSPS, RTMP, SRT, HLS and UDP, from MediaMTX and FFmpeg."""

import base64
import contextlib
import signal
import socket
import subprocess

import pytest

import video
from certificates import make_certificate
from mediamtx import MediaMtx, sending
from program import pipeline
from support import LOOPBACK, free_port, wait_for

KEY, PASSWORD, PASSPHRASE, TOKEN = "Kq7xkKq7xk", "Pw3jmPw3jm", "Ph5vbPh5vb", "Tk9rdTk9rd"
LOGIN = {"user": "reader", "password": PASSWORD}
PATH = f"live/{KEY}"
DEBUG = {"GST_DEBUG": "3,rtspsrc:5,rtmp*:5,srt*:5,soup*:6,GST_PROPERTIES:7"}


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    """Gives a file with sound, and its frames' checksums."""
    path = tmp_path_factory.mktemp("clip") / "clip.mp4"
    source = ["-f", "lavfi", "-i", "testsrc2=s=320x240:r=30:d=20", "-f", "lavfi", "-i", "sine=d=20"]
    subprocess.run([*video.FFMPEG, *source, *video.encoder_options(), path], check=True)
    return path, video.checksums(path)


def make_server(folder, **settings):
    certificate = make_certificate(folder, "server")
    users = [
        {"user": "any", "permissions": [{"action": "publish"}]},
        {"user": "reader", "pass": PASSWORD, "permissions": [{"action": "read"}]},
    ]
    settings |= {"authInternalUsers": users, "hlsAlwaysRemux": True, "hlsSegmentDuration": "500ms"}
    settings["paths"] = {"all_others": {"srtReadPassphrase": PASSPHRASE}}
    server = MediaMtx(folder, certificate, **settings)
    server.sources = {
        "rtsps": {"uri": server.uri("rtsps", "${PATH_}"), "fingerprint": certificate.fingerprint()},
        "rtmp": {"uri": server.uri("rtmp", f"{PATH}?k={TOKEN}")},
        "srt": {"uri": server.uri("srt", f"?streamid=read:{PATH}"), "passphrase": PASSPHRASE},
        "hls": {"uri": server.uri("http", f"${{PATH_}}/index.m3u8?k={TOKEN}")},
    }
    return server


@pytest.fixture(scope="module")
def server(tmp_path_factory, clip):
    with make_server(tmp_path_factory.mktemp("server")) as server, server.publishing(clip[0], PATH):
        yield server


@pytest.fixture(autouse=True)
def _variables(monkeypatch):
    monkeypatch.setenv("PATH_", PATH)


@pytest.fixture
def assert_gives_the_clip(run, clip, tmp_path):
    def check(source, has_sound=True, sender=contextlib.nullcontext()):  # noqa: B008
        process = run(pipeline(source, out="out.y4m"), "--duration", "1", "--overwrite")
        with sender:
            assert process.wait() == 0
        ours = video.checksums(tmp_path / "out.y4m")
        assert set(ours) <= set(clip[1])
        assert len(set(ours)) >= 10
        assert ("its sound is not copied" in process.log()) == has_sound

    return check


@pytest.mark.parametrize("scheme", ["rtsps", "rtmp", "srt", "hls"])
def test_mediamtx_gives_ffmpegs_frames(server, assert_gives_the_clip, scheme):
    assert_gives_the_clip(server.sources[scheme] | LOGIN)


@pytest.mark.parametrize("variant", ["mpegts", "fmp4"])
def test_its_other_kinds_of_hls_do_too(keep, clip, tmp_path, assert_gives_the_clip, variant):
    server = keep(make_server(tmp_path, hlsVariant=variant))
    keep(server.publishing(clip[0], PATH))
    assert_gives_the_clip(server.sources["hls"] | LOGIN)


def test_rtmp_waits_for_no_sound_and_takes_a_path_of_one_part(
    server, keep, clip, assert_gives_the_clip
):
    keep(server.publishing(clip[0], "door", "-an"))
    uri = server.uri("rtmp", f"door?user=reader&pass={PASSWORD}")
    assert_gives_the_clip({"uri": uri, "first_frame_timeout": "5.5s"}, has_sound=False)


def test_each_reconnects_and_keeps_its_secrets(serve, edgepipe, keep, clip, tmp_path):
    server = keep(make_server(tmp_path))
    quick = {"max_retry_delay": "250ms", "read_timeout": "2s"}
    pipelines = {name: pipeline(keys | LOGIN | quick) for name, keys in server.sources.items()}
    service = serve(pipeline("test://"), pipelines, environment=DEBUG)
    routes = ["/api/status", "/metrics"]
    routes += [
        f"/api/pipelines/{name}{end}" for name in pipelines for end in ("", "/pipeline.yaml")
    ]
    texts = []
    for _ in range(2):
        with server.publishing(clip[0], PATH):
            for name in pipelines:
                service.pass_frames(3, pipeline=name)
            server.stop()
        for name in pipelines:
            service.wait_for_source(pipeline=name, state="down")
        texts += [service.ask(route).body.decode() for route in routes]
        server.start()
    service.stop()
    for file in (service.files.path, *(f"{name}.yaml" for name in pipelines)):
        check = edgepipe("check", file)
        assert check.wait() == 0
        texts.append(check.log())
    traces = [
        KEY,
        PASSWORD,
        PASSPHRASE,
        TOKEN,
        base64.b64encode(f"reader:{PASSWORD}".encode()).decode(),
    ]
    lines = "\n".join([service.log(), *texts]).splitlines()
    assert [line for line in lines if any(trace in line for trace in traces)][:5] == []


@pytest.mark.parametrize(
    ("scheme", "keys", "cause"),
    [
        ("rtmp", {"password": "mistaken"}, "'user' and 'password'"),
        ("srt", {"password": "mistaken"}, "'user' and 'password'"),
        ("srt", {"passphrase": "mistaken phrase"}, "'passphrase'"),
    ],
)
def test_a_refusal_names_what_to_check(run, server, scheme, keys, cause):
    assert cause in run(pipeline(server.sources[scheme] | LOGIN | keys)).failure()


def test_rtmps_is_checked(run, server):
    line = run(pipeline({"uri": server.uri("rtmps", PATH), **LOGIN})).failure()
    assert "does not trust its certificate" in line


@pytest.mark.parametrize(
    ("uri", "cause"),
    [
        ("rtmp://{}/live/a", "cannot connect"),
        ("srt://{}", "cannot connect"),
        (
            "srt://{}?mode=listener",
            "nothing was sent to it for 1 s; start the sender, or listen on",
        ),
        ("udp://{}", "nothing was sent to it for 1 s; start the sender, or listen on"),
    ],
)
def test_nobody_at_the_other_end_is_named(run, uri, cause):
    source = {"uri": uri.format(f"{LOOPBACK}:{free_port()}"), "first_frame_timeout": "1s"}
    if cause == "cannot connect":
        source |= {"connect_timeout": "250ms", "first_frame_timeout": "20s"}
    assert cause in run(pipeline(source)).failure()


@pytest.mark.parametrize(
    ("uri", "output"),
    [
        ("udp://{}", ["-f", "mpegts", "udp://{}?pkt_size=1316"]),
        ("udp://{}", ["-f", "rtp_mpegts", "rtp://{}"]),
        (
            f"srt://{{}}?mode=listener&passphrase={PASSPHRASE}",
            ["-f", "mpegts", f"srt://{{}}?passphrase={PASSPHRASE}"],
        ),
    ],
    ids=["udp", "rtp", "srt"],
)
def test_mpeg_ts_is_listened_for(clip, assert_gives_the_clip, uri, output):
    address = f"{LOOPBACK}:{free_port()}"
    sender = sending(clip[0], *(word.format(address) for word in output))
    assert_gives_the_clip(uri.format(address), sender=sender)


def test_a_multicast_group_is_joined(clip, assert_gives_the_clip):
    address = f"239.255.42.42:{free_port()}"
    sender = sending(clip[0], "-f", "mpegts", f"udp://{address}?localaddr={LOOPBACK}&ttl=0")
    assert_gives_the_clip({"uri": f"udp://{address}", "interface": "lo"}, sender=sender)


@pytest.mark.parametrize("codec", ["h264", "h265"])
def test_its_own_udp_output_is_read_again_after_a_restart(serve, run, tmp_path, codec):
    uri = f"udp://{LOOPBACK}:{free_port()}"
    video.make(tmp_path / "clip.mp4", *video.encoder_options())
    service = serve(pipeline({"uri": uri, "read_timeout": "1s"}))
    for _ in range(2):
        sender = run(
            pipeline("clip.mp4", out={"uri": uri, "codec": codec, "keyframe_interval": "250ms"})
        )
        service.pass_frames(10)
        assert service.picture().shows(video.GRAY)
        sender.send(signal.SIGTERM)
        sender.wait()
        service.wait_for_source(state="down")


def test_a_udp_port_that_is_taken_or_gets_something_else_is_named(run):
    port = free_port()
    source = {"uri": f"udp://{LOOPBACK}:{port}", "first_frame_timeout": "1s"}
    with socket.socket(type=socket.SOCK_DGRAM) as other:
        other.bind((LOOPBACK, port))
        assert "the port is in use" in run(pipeline(source)).failure()
    process = run(pipeline(source))
    with socket.socket(type=socket.SOCK_DGRAM) as other:
        wait_for(lambda: other.sendto(b"hello", (LOOPBACK, port)) and process.log(), "the failure")
    assert "neither MPEG-TS nor RTP" in process.failure()

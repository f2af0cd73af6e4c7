"""MJPEG and HLS, from a mock."""

import itertools
import subprocess
import time

import numpy as np
import pytest

import video
from certificates import make_certificate
from program import pipeline
from support import LOOPBACK, free_port
from web_camera import PART, WebCamera, jpegs

LOGIN = {"user": "the admin", "password": "made up@#%41/:pw"}
CREDENTIALS = tuple(LOGIN.values())


@pytest.fixture
def record(run, tmp_path):
    """Returns the file that a source gives in that time."""

    def until_done(source, seconds=0.5, name="out.y4m"):
        process = run(pipeline(source, out=name), "--duration", str(seconds), "--overwrite")
        assert process.wait() == 0
        return tmp_path / name

    return until_done


def assert_in_order(path, least=5):
    pictures = video.decode(path)
    assert len(pictures) >= least
    video.missing(pictures)
    assert all(picture.shows(video.GRAY) for picture in pictures)


ADDRESS_OR_DESCRIPTION = pytest.mark.parametrize(
    "form", ["{}", "gst://souphttpsrc location={} ! multipartdemux"], ids=["http", "gst"]
)


@ADDRESS_OR_DESCRIPTION
def test_mjpeg_is_recorded_at_the_speed_at_which_it_comes(record, keep, form):
    out = record(form.format(keep(WebCamera(fps=5)).uri), 3, "out.mp4")
    numbers, times = [picture.number for picture in video.decode(out)], video.frame_times(out)
    # The sixteenth is due at the very end.
    assert numbers in (list(range(15)), list(range(16)))
    assert times[14] == pytest.approx(2.8, abs=0.3)
    assert float(video.probe(out, "format=duration")["format"]["duration"]) == pytest.approx(
        3, abs=0.4
    )


@pytest.mark.parametrize(
    ("content_type", "part"),
    [
        (
            "multipart/x-mixed-replace;boundary=--b",
            b"--b\r\nContent-Type: image/jpeg\r\n\r\nJPEG\r\n",
        ),
        ('multipart/x-mixed-replace; boundary="a"', b"\r\nother\nContent-length: 1LENGTH\n\nJPEG"),
        ("application/octet-stream", PART),
        ("video/x-motion-jpeg", b"JPEG"),
    ],
    ids=["no length", "wrong boundary and length", "wrong type", "no parts"],
)
def test_mjpeg_is_read_however_its_parts_are_written(record, keep, content_type, part):
    assert_in_order(record(keep(WebCamera(content_type=content_type, part=part)).uri))


@pytest.mark.parametrize("pixels", ["yuvj420p", "yuvj422p", "yuvj444p"])
@ADDRESS_OR_DESCRIPTION
def test_mjpeg_has_ffmpegs_colours(record, keep, tmp_path, pixels, form):
    def planes(path):
        command = [
            *video.FFMPEG,
            "-i",
            path,
            "-frames",
            "1",
            "-pix_fmt",
            "yuvj420p",
            "-f",
            "rawvideo",
        ]
        return np.frombuffer(subprocess.check_output([*command, "-"]), np.uint8).astype(float)

    file = tmp_path / "a.jpg"
    source = ["-f", "lavfi", "-i", "testsrc2=s=320x240", "-frames", "1", "-pix_fmt", pixels]
    subprocess.run([*video.FFMPEG, *source, file], check=True)
    ours = planes(record(form.format(keep(WebCamera(pictures=[file.read_bytes()])).uri), 0.1))
    assert np.abs(ours - planes(file)).mean() < 0.5


def test_a_thumbnail_is_no_frame_and_a_cut_off_picture_is_counted(serve, keep):
    thumbnail = video.make("-", "-f", "mjpeg", size=(32, 24), frames=1)
    comment = b"\xff\xfe" + (len(thumbnail) + 2).to_bytes(2, "big") + thumbnail
    pictures = [picture[:2] + comment + picture[2:] for picture in jpegs()]
    pictures[3] = pictures[3][:-100]
    service = serve(pipeline(keep(WebCamera(pictures=pictures)).uri))
    service.wait_for_source(frames_damaged=1, width=320, reconnects=0)
    assert service.picture().shows(video.GRAY)


@pytest.mark.parametrize("scheme", ["Basic", "Digest"])
def test_mjpeg_logs_in_and_reconnects(serve, keep, scheme):
    camera = keep(WebCamera(credentials=CREDENTIALS, scheme=scheme))
    service = serve(
        pipeline({"uri": camera.uri + "?a=${TOKEN}", **LOGIN}), environment={"TOKEN": "b&c #"}
    )
    service.pass_frames(3)
    assert camera.paths[0] == "/stream?a=b%26c%20%23"
    camera.hang_up()
    service.wait_for_source(state="up", reconnects=1)
    service.pass_frames(3)
    camera.credentials = ("somebody", "else")
    camera.hang_up()
    service.wait_until(lambda: "refused the credentials" in service.log(), "the cause")


def playlist(*lines):
    return "\n".join(["#EXTM3U", "#EXT-X-TARGETDURATION:1", *lines, ""]).encode()


def segmented(folder, *options, frames=150):
    """Returns the files of a playlist `/a.m3u8`, whose segments last half a second."""
    folder.mkdir()
    hls = ["-f", "hls", "-hls_time", "0.5", "-hls_playlist_type", "vod", *options]
    coding = ["-pix_fmt", "yuv420p", "-g", "15", "-sc_threshold", "0", "-preset", "veryfast"]
    video.make(folder / "a.m3u8", *coding, *hls, frames=frames)
    return {f"/{file.name}": file.read_bytes() for file in folder.iterdir()}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return segmented(tmp_path_factory.mktemp("hls") / "ts")


@pytest.mark.parametrize(
    "options",
    [[], ["-hls_segment_type", "fmp4"], ["-hls_segment_type", "fmp4", "-hls_flags", "single_file"]],
    ids=["ts", "mp4", "byte ranges"],
)
def test_hls_gives_ffmpegs_frames_at_their_own_speed(record, keep, tmp_path, options):
    files = segmented(tmp_path / "hls", *options)
    files["/all.m3u8"] = playlist(
        '#EXT-X-STREAM-INF:BANDWIDTH=9000,CODECS="mp4a.40.2,RESOLUTION=no"', "sound.m3u8",
        "#EXT-X-STREAM-INF:AVERAGE-BANDWIDTH=1,BANDWIDTH=2000,RESOLUTION=320x240", "a.m3u8",
        "#EXT-X-STREAM-INF:BANDWIDTH=1000,RESOLUTION=32x24", "small.m3u8",
    )  # fmt: skip
    files["/moved/here"] = "../all.m3u8"
    server = keep(WebCamera(files=files, credentials=CREDENTIALS))
    started = time.monotonic()
    ours = video.checksums(record({"uri": f"{server.root}/moved/here", **LOGIN}, 1.25))
    assert time.monotonic() - started > 1.2
    right = video.checksums(tmp_path / "hls/a.m3u8")
    assert ours[0] == right[0]
    assert ours == [frame for frame in right if frame in ours]
    assert len(ours) >= 20


def test_live_hls_begins_near_its_end_and_carries_on_after_a_break(serve, keep, files):
    entries = [["#EXTINF:0.5,", f"a{number}.ts"] for number in (0, 1, 2, 3)]
    entries[0].insert(0, "#EXT-X-GAP")
    server = keep(WebCamera(files=files | {"/live": lambda: playlist(*itertools.chain(*entries))}))
    service = serve(pipeline({"uri": f"{server.root}/live", "read_timeout": "60s"}))
    service.pass_frames(1)
    entries.append(["#EXTINF:0.5,", "a4.ts"])
    service.wait_until(lambda: "/a4.ts" in server.paths, "a new segment")
    entries.append(["#EXT-X-DISCONTINUITY", "#EXTINF:0.5,", "a0.ts"])
    service.wait_for_source(state="up", reconnects=1)
    assert [path for path in server.paths if ".ts" in path] == [
        "/a2.ts",
        "/a3.ts",
        "/a4.ts",
        "/a0.ts",
    ]


def test_live_hls_that_has_got_ahead_is_caught_up_with(serve, keep):
    count = [2]
    # At their own speed these would take 100 s.
    slow = video.make(
        "-",
        "-vf",
        "scale=320:240,setpts=30*PTS",
        "-r",
        "1",
        *video.encoder_options(),
        "-f",
        "mpegts",
        frames=100,
    )
    packets = len(slow) // 188 // 10 + 1
    files = {f"/{n}.ts": slow[188 * packets * n :][: 188 * packets] for n in range(10)}
    files["/live"] = lambda: playlist(*(f"#EXTINF:10,\n{n}.ts" for n in range(count[0])))
    server = keep(WebCamera(files=files))
    service = serve(pipeline(f"{server.root}/live"))
    service.pass_frames(1)
    reloads = server.paths.count("/live")
    service.wait_until(lambda: server.paths.count("/live") > reloads + 2, "it to look for more")
    assert service.source()["frames_in"] < 10, "it must not wait until the segment has played"
    count[0] = 10
    service.wait_until(
        lambda: service.source()["frames_in"] + service.source()["frames_dropped"] > 45, "a jump"
    )


def test_credentials_go_to_no_other_server(run, record, keep, files):
    other = keep(WebCamera(files=files, scheme="Basic"))
    own = keep(WebCamera(credentials=CREDENTIALS, scheme="Basic"))
    own.files["/list"] = files["/a.m3u8"].replace(b"\na", f"\n{other.root}/a".encode())
    own.files["/moved"] = other.uri
    assert_in_order(record({"uri": f"{own.root}/list", **LOGIN}))
    other.credentials = CREDENTIALS
    for path in own.files:
        line = run(pipeline({"uri": own.root + path, **LOGIN})).failure()
        assert "another server, which asks for credentials" in line
    assert other.logins == []


def test_a_playlist_reaches_nothing_but_checked_http(run, keep, tmp_path, files):
    (tmp_path / "a.ts").write_bytes(files["/a0.ts"])
    trusted, stranger = (make_certificate(tmp_path, name) for name in ("trusted", "stranger"))
    plain = keep(WebCamera(files=files))
    unchecked = keep(WebCamera(files=files, tls=stranger.context()))
    own = keep(WebCamera(tls=trusted.context()))
    source = {"uri": f"{own.root}/list", "ca_file": trusted.file, "first_frame_timeout": "2s"}
    own.files["/inner"] = playlist("#EXTINF:1,", f"{plain.root}/a0.ts", "#EXT-X-ENDLIST") * 9
    for segment, cause in [
        (f"file://{tmp_path}/a.ts", "neither http:// nor https://"),
        (f"{plain.root}/a0.ts", "from https:// to http://"),
        (f"{unchecked.root}/a0.ts", "its certificate is not from an authority in 'ca_file'"),
        ("inner", "neither MPEG-TS nor MP4"),
    ]:
        own.files["/list"] = playlist("#EXTINF:1,", segment, "#EXT-X-ENDLIST")
        assert cause in run(pipeline(source)).failure()
    assert plain.paths == unchecked.paths == []


@pytest.mark.parametrize(
    ("path", "content", "cause"),
    [
        ("/index.html", b"<html>", "it is a web page; give the address of"),
        ("/still.jpg", b"\xff\xd8\xff", "it is a single picture"),
        ("/absent", None, "no stream at this path"),
        ("/round", "/round", "its redirections do not end"),
        ("/local", "file:///absent", "neither http:// nor https://"),
        ("/locked", playlist('#EXT-X-KEY:METHOD=AES-128,URI="k"', "a.ts"), "are encrypted"),
        ("/over", playlist("#EXT-X-MEDIA-SEQUENCE:9", "a.ts", "#EXT-X-ENDLIST"), "has ended"),
        ("/holed", playlist("a.ts?token=Zq7xk"), "a segment of its playlist cannot be read"),
    ],
)
def test_what_is_no_stream_is_named(run, keep, path, content, cause):
    line = run(pipeline(keep(WebCamera(files={path: content})).root + path)).failure()
    assert cause in line
    assert "Zq7xk" not in line


def test_a_server_that_is_not_there_or_says_nothing_is_named(run, camera):
    assert "cannot connect" in run(pipeline(f"http://{LOOPBACK}:{free_port()}/")).failure()
    camera.answers = False
    source = {"uri": f"http://{LOOPBACK}:{camera.port}/", "connect_timeout": "200ms"}
    assert "no answer came for 0.2 s" in run(pipeline(source)).failure()

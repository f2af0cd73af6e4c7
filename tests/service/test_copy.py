"""`codec: copy`: the source's own packets."""

import itertools
import json
import subprocess

import pytest

import video
from camera import Camera
from mediamtx import MediaMtx, sending
from program import pattern, pipeline, segments, write_yaml
from support import LOOPBACK, free_port, stream_uri

SQUARE = [[[0, 0], [0.5, 0], [0.5, 0.5], [0, 0.5]]]
LOGIN = {"user": "admin", "password": "made-up", "allow_changes": True}
REORDERED = ["-c:v", "libx264", "-pix_fmt", "yuv420p", "-g", "30", "-sc_threshold", "0"]
REORDERED += ["-bf", "3", "-b_strategy", "0"]


def copy(uri, **keys):
    return {"uri": uri, "codec": "copy", "input": "cam", **keys}


def sent_by(clip, codec):
    return [unit for frame in clip for unit in video.slices_in(frame, codec)]


@pytest.fixture(scope="module")
def reordered(tmp_path_factory):
    path = tmp_path_factory.mktemp("clips") / "reordered.mp4"
    video.make(path, *REORDERED)
    return path


@pytest.mark.parametrize(
    ("codec", "extension"), [("h264", "mp4"), ("h265", "mp4"), ("h264", "mkv"), ("h265", "ts")]
)
def test_the_packets_are_the_cameras_across_a_new_size_and_a_reconnection(
    keep, serve, tmp_path, codec, extension
):
    small, large = (video.numbered_clip(codec, size) for size in [(320, 240), (640, 368)])
    camera = keep(Camera(clip=small, codec=codec))
    archive = tmp_path / f"all.{extension}"
    service = serve(pipeline(camera.uri, all=copy(archive, segment="1s")))
    service.pass_frames(70)
    camera.clip = large
    service.wait_for_source(width=640)
    service.pass_frames(40)
    camera.hang_up()
    service.wait_for_source(reconnects=1, state="up")
    service.pass_frames(40)
    status = service.pipeline()
    service.stop()

    name = codec.replace("h", "H.")
    assert status["sources"]["cam"]["codec"] == f"{name}, not decoded"
    assert status["outputs"]["all"]["codec"] == f"{name}, copied"
    assert status["outputs"]["all"]["frames_dropped"] == 0
    files = segments(archive)
    assert len(files) >= 4
    assert all(len(video.frame_sizes(file)) == 1 for file in files)
    numbers = [picture.number for picture in video.decode_all(files)]
    again = numbers.index(0, 1)
    assert numbers == [*range(again), *range(len(numbers) - again)]
    recorded = [unit for file in files for unit in video.slices_of(file, codec)]
    first, second = sent_by(small, codec), sent_by(large, codec)
    change = next(i for i, unit in enumerate(recorded) if unit != first[i])
    assert recorded == first[:change] + second[change:again] + second[: len(numbers) - again]


@pytest.mark.parametrize("scheme", ["rtsp", "rtmp", "srt", "http", "udp"])
@pytest.mark.parametrize("stages", [[], [{"type": "motion"}]], ids=["alone", "decoded"])
def test_reordered_frames_keep_their_order(keep, run, tmp_path, reordered, scheme, stages):
    if scheme == "udp":
        source = {"uri": f"udp://{LOOPBACK}:{free_port()}"}
        keep(sending(reordered, "-f", "mpegts", source["uri"]))
    else:
        server = keep(MediaMtx(tmp_path, hlsVariant="mpegts"))
        keep(server.publishing(reordered, "door"))
        source = {"uri": server.uri(scheme, "door/index.m3u8" if scheme == "http" else "door")}
        if scheme == "srt":
            source = {"uri": server.uri("srt", "").rstrip("/"), "stream_id": "read:door"}
    result = tmp_path / "copy.mp4"
    assert run(pipeline(source, *stages, out=copy(result)), "--duration", "2").wait() == 0

    pictures = video.decode(result)
    assert 50 <= len(pictures) <= 90
    assert video.missing(pictures[:-3]) == 0  # The cut may fall among reordered frames.
    packets = video.probe(result, "packet=pts_time")["packets"]
    times = [float(packet["pts_time"]) for packet in packets]
    assert times != sorted(times)
    steps = [later - time for time, later in itertools.pairwise(sorted(times)[:-3])]
    # A busy machine has the clock corrected a few times.
    assert sum(abs(step - 1 / video.FPS) > 0.003 for step in steps) <= len(steps) // 5
    assert set(video.slices_of(result)) <= set(video.slices_of(reordered))


@pytest.mark.parametrize("codec", ["h264", "h265"])
def test_streams_pass_the_cameras_codec_on(keep, serve, play, tmp_path, codec):
    camera = keep(Camera(clip=video.numbered_clip(codec), codec=codec))
    uri, port = stream_uri(), free_port()
    serve(pipeline(camera.uri, live=copy(uri), sent=copy(f"udp://{LOOPBACK}:{port}")))
    description = tmp_path / "camera.sdp"
    description.write_text(
        f"c=IN IP4 {LOOPBACK}\nm=video {port} RTP/AVP 96\na=rtpmap:96 {codec.upper()}/90000\n"
    )
    for player in play(uri), play(description, "-protocol_whitelist", "file,udp,rtp"):
        player.watch(20)
        assert video.missing(player.watch(20)) == 0


def test_a_source_that_is_not_decoded_gives_snapshots(camera, serve, tmp_path):
    service = serve(pipeline(camera.uri, all=copy(tmp_path / "all.mp4")))
    service.pass_frames(20)
    before = camera.frames_sent
    picture = service.picture()
    assert picture.shows(video.GRAY)
    assert picture.number % video.KEYFRAME_EVERY == 0
    assert before - 2 * video.KEYFRAME_EVERY <= picture.number <= camera.frames_sent


def test_a_small_stream_starts_clips_of_a_large_one(keep, serve, tmp_path):
    small = keep(Camera())
    large = keep(Camera(clip=video.h264_clip((640, 368))))
    lines = tmp_path / "objects.jsonl"
    thing = {"class": "car", "score": 1, "box": {"x": 0.4, "y": 0.4, "width": 0.2, "height": 0.2}}
    seen = [{"frame": n, "objects": [thing] * (90 <= n < 120)} for n in range(600)]
    lines.write_text("".join(json.dumps(line) + "\n" for line in seen))
    clips = tmp_path / "clips.mp4"
    service = serve(
        {
            "sources": {"small": {"uri": small.uri, "stream_of": "cam"}, "cam": {"uri": large.uri}},
            "stages": [
                {"type": "objects", "file": lines},
                {"type": "track"},
                {"type": "zone", "cooldown": "0.5s"},
            ],
            "outputs": {"clips": copy(clips, when="zone")},
        }
    )
    service.wait_until(lambda: "recorded '" in service.log(), "a clip")
    assert service.source()["codec"] == "H.264, not decoded"
    (camera,) = json.loads(service.get("/api/cameras").body)["cameras"]
    assert camera["name"] == "cam"
    (clip,) = segments(clips)
    pictures = video.decode(clip)
    assert video.frame_sizes(clip) == [(640, 368)]
    assert video.missing(pictures) == 0
    assert 30 <= pictures[0].number <= 60
    assert 135 <= pictures[-1].number <= 210


def test_a_reload_that_adds_a_copy_or_a_stage_takes_effect(camera, serve, tmp_path):
    archive, more = tmp_path / "all.mp4", tmp_path / "more.mkv"
    service = serve(pipeline(camera.uri, all=copy(archive)))
    service.pass_frames(20)
    service.reload(main=pipeline(camera.uri, all=copy(archive), more=copy(more)))
    service.pass_frames(20)
    assert camera.plays == 1
    service.reload(main=pipeline(camera.uri, video.BRIGHTEN, all=copy(archive)))
    service.wait_until(lambda: "decoded" not in service.source()["codec"], "a decoder")
    assert service.picture().shows(video.BRIGHTENED)
    service.reload(main=pipeline(camera.uri, all=copy(archive)))
    service.wait_for_source(codec="H.264, not decoded")
    service.pass_frames(20)
    assert service.pipeline()["stages"] == {}
    service.stop()
    assert video.missing(video.decode_all(segments(more))) == 0
    assert all(picture.shows(video.GRAY) for picture in video.decode_all(segments(archive)))


@pytest.mark.parametrize("extension", ["mp4", "mkv", "ts"])
@pytest.mark.parametrize("stages", [[], [{"type": "motion"}]], ids=["alone", "decoded"])
def test_a_file_is_copied_whole(run, tmp_path, reordered, extension, stages):
    result = tmp_path / f"copy.{extension}"
    assert run(pipeline(reordered, *stages, out=copy(result))).wait() == 0
    assert video.slices_of(result) == video.slices_of(reordered)
    times = video.frame_times(result)
    assert [t - times[0] for t in times] == pytest.approx(video.frame_times(reordered), abs=0.002)


def test_an_excerpt_of_a_file_begins_at_a_keyframe(run, tmp_path, reordered):
    result = tmp_path / "copy.mkv"
    excerpt = ["--start", "5.5", "--duration", "2"]
    assert run(pipeline(reordered, out=copy(result)), *excerpt).wait() == 0
    pictures = video.decode(result)
    assert (pictures[0].number, video.missing(pictures)) == (150, 0)
    assert 224 <= pictures[-1].number <= 228


def test_a_file_that_loops_is_copied_on_and_on(serve, tmp_path):
    short, archive = tmp_path / "short.mp4", tmp_path / "all.mp4"
    video.make(short, *REORDERED, frames=30)
    service = serve(pipeline(short, all=copy(archive)))
    service.pass_frames(100)
    service.stop()
    numbers = [picture.number for picture in video.decode_all(segments(archive))]
    assert numbers[:90] == list(itertools.islice(itertools.cycle(range(30)), 90))


@pytest.mark.parametrize(
    ("source", "stages", "keys", "cause"),
    [
        ({"uri": "rtsp://127.0.0.1:1/a", "privacy": SQUARE}, [], {}, "what the 'privacy' of 'cam'"),
        ("rtsp://127.0.0.1:1/a", [video.BRIGHTEN], {"input": "levels"}, "give it 'input: cam'"),
        ("rtsp://127.0.0.1:1/a", [], {"bitrate": "1Mbps"}, "remove 'bitrate'"),
        (pattern(), [], {}, "gives no H.264 or H.265"),
    ],
)
def test_what_cannot_be_copied_is_refused(run, tmp_path, source, stages, keys, cause):
    process = run(pipeline(source, *stages, out=copy(tmp_path / "a.mp4", **keys)))
    assert process.wait() == 2
    assert cause in process.log()


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("a.avi", ["-c:v", "mjpeg"], "neither H.264 nor H.265"),
        ("a.mp4", video.encoder_options(), "rotation tag"),
    ],
)
def test_a_file_that_cannot_be_copied_is_refused(run, tmp_path, name, options, cause):
    plain, source = tmp_path / f"plain-{name}", tmp_path / name
    video.make(plain, *options, frames=5)
    turned = ["-c", "copy", "-metadata:s:v", "rotate=90"]
    subprocess.run([*video.FFMPEG, "-i", plain, *turned, source], check=True)
    assert cause in run(pipeline(source, out=copy(tmp_path / "out.mp4"))).failure()
    assert not (tmp_path / "out.mp4").exists()


def test_privacy_and_a_copy_never_meet(camera, serve, tmp_path):
    archive = tmp_path / "all.mp4"
    service = serve(pipeline(camera.uri, all=copy(archive)), http=LOGIN)
    answer = service.change({"cam": {"privacy": SQUARE}})
    assert (answer.code, b"output 'all' copies 'cam'" in answer.body) == (403, True)
    hidden = {"uri": camera.uri, "privacy": SQUARE}
    service.files.write({"main": pipeline(hidden, all=copy(archive))})
    assert "a copy would show" in service.try_reload()

    service.reload(main=pipeline(camera.uri, all=archive))
    assert service.change({"cam": {"privacy": SQUARE}}).code == 200
    service.files.write({"main": pipeline(camera.uri, all=copy(archive))})
    assert "output 'all' copies 'cam'" in service.try_reload()
    assert service.values("cam")["privacy"] == SQUARE


def test_a_camera_without_keyframes_raises_an_alarm(keep, serve, tmp_path):
    clip = video.h264_clip()
    headers = [unit for unit in clip[0] if unit not in video.slices_in(clip[0], "h264")]
    camera = keep(Camera(clip=[headers[:2] + frame for frame in clip[1 : video.KEYFRAME_EVERY]]))
    source = {"uri": camera.uri, "first_frame_timeout": "4s"}
    service = serve(pipeline(source, all=copy(tmp_path / "all.mp4")))
    service.wait_until(lambda: "no keyframes" in (service.output("all")["alarm"] or ""), "an alarm")


def test_check_points_out_a_needless_encoding(edgepipe, tmp_path):
    outputs = {
        "plain": {"uri": "a.mp4", "input": "cam"},
        "watched": {"uri": "b.mp4", "input": "motion"},
        "changed": {"uri": "c.mp4", "input": "levels"},
        "copied": copy("d.mp4"),
    }
    graph = pipeline("rtsp://127.0.0.1:1/a", {"type": "motion"}, video.BRIGHTEN, **outputs)
    process = edgepipe("check", write_yaml(tmp_path / "a.yaml", graph), "--device", "cpu")
    assert process.wait() == 0
    notes = [line.split("'")[1] for line in process.log().splitlines() if "untouched" in line]
    assert notes == ["plain", "watched"]

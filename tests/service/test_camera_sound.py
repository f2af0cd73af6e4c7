"""Sound in recordings, clips and streams."""

import json
import subprocess

import pytest

import sound
import video
from camera import Camera
from mediamtx import MediaMtx
from program import pattern, pipeline, segments
from support import LOOPBACK, PATIENCE, free_port, stream_uri


def heard(camera):
    return {"uri": camera.uri, "audio": True}


@pytest.fixture
def camera(keep):
    return keep(Camera(has_audio=True))


@pytest.fixture(scope="module")
def beeping(tmp_path_factory):
    return sound.beeping_clip(tmp_path_factory.mktemp("clips") / "beeping.mp4")


def test_nobody_is_listened_to_unasked(camera, serve, tmp_path):
    archive = tmp_path / "all.mp4"
    service = serve(pipeline(camera.uri, all={"uri": archive, "codec": "copy"}))
    service.pass_frames(30)
    service.stop()
    assert [uri.rsplit("/")[-1] for uri in camera.setups] == ["video"]
    assert [sound.tracks(file) for file in segments(archive)] == [["h264"]]
    assert "'audio: true' records it" in service.log()


def record_in_every_form(camera, serve, tmp_path, segment, frames):
    outputs = {
        f"{codec}{extension}": {"uri": f"{codec}.{extension}", "codec": codec, "segment": segment}
        for codec in ("copy", "h264")
        for extension in ("mp4", "mkv", "ts")
    }
    service = serve(pipeline(heard(camera), **outputs))
    service.pass_frames(frames)
    service.stop()
    return [tmp_path / output["uri"] for output in outputs.values()]


def export_all(edgepipe, archive):
    files = segments(archive)
    start = files[0].stem[-20:-1].replace("_", "T")
    start = start[:11] + start[11:].replace("-", ":") + "Z"
    whole = archive.with_name(f"whole-{archive.name}.mp4")
    stretch = ["--from", start, "--to", files[-1].stem[-20:-10] + "T24:00Z"]
    assert edgepipe("export", archive, *stretch, "-o", whole).wait() == 1  # It ends early.
    return whole


def test_every_recording_has_it_in_step_and_so_has_its_export(camera, serve, edgepipe, tmp_path):
    for archive in record_in_every_form(camera, serve, tmp_path, "3s", 260):
        for file in segments(archive)[:2]:
            assert sound.tracks(file) == ["h264", "aac"]
            sound.assert_in_step(file)
        sound.assert_in_step(export_all(edgepipe, archive), least_beeps=7)


def test_none_is_lost_between_two_files(camera, serve, edgepipe, tmp_path):
    camera.beep_frames = video.FPS
    camera.sound_frames = 4  # As long as a frame of AAC at 8 kHz.
    for archive in record_in_every_form(camera, serve, tmp_path, "1s", 480):
        whole = export_all(edgepipe, archive)
        # While a connection's clock settles, its sound may be cut into step.
        pauses = sound.pauses(whole, start=11, end=15)
        assert max(pauses) < 0.005, archive.name


@pytest.mark.parametrize("codec", ["copy", "h264"])
def test_an_rtsp_viewer_hears_it_in_step(camera, serve, play, tmp_path, codec):
    uri, watched = stream_uri(), tmp_path / "watched.mkv"
    service = serve(pipeline(heard(camera), live={"uri": uri, "codec": codec}))
    service.pass_frames(30)
    source = ["-rtsp_transport", "tcp", "-i", uri, "-t", "9", "-c", "copy"]
    subprocess.run([*video.FFMPEG, *source, watched], check=True, timeout=PATIENCE)
    assert abs(sound.lags(watched)[-1]) < 0.05  # By then it has had the server's reports.
    play(uri, "-allowed_media_types", "video").watch(30)


def test_silence_fills_in_for_sound_that_stops(camera, run, tmp_path):
    result = tmp_path / "door.mp4"
    process = run(pipeline(heard(camera), out={"uri": result, "codec": "copy"}), "--duration", "9")
    camera.send_frames(70)
    camera.sends_audio = False
    camera.send_frames(90)
    camera.sends_audio = True
    assert process.wait() == 0
    assert len(sound.lags(result)) <= 6
    sound.assert_in_step(result, least_beeps=4)


@pytest.mark.parametrize("backlog", [0.09, 0.5])
def test_it_is_in_step_from_the_start_after_a_burst(camera, run, tmp_path, backlog):
    camera.backlog = backlog
    outputs = {codec: {"uri": f"{codec}.mkv", "codec": codec} for codec in ("copy", "h264")}
    assert run(pipeline(heard(camera), **outputs), "--duration", "4").wait() == 0
    for codec in outputs:
        sound.assert_in_step(tmp_path / f"{codec}.mkv")


def test_a_mosaic_warns_of_its_silent_camera(keep, serve, tmp_path):
    sources = {"cam": heard(keep(Camera())), "other": pattern()}
    stages = [{"type": "mosaic", "input": ["cam", "other"]}]
    outputs = {"all": {"uri": tmp_path / "all.mp4"}}
    service = serve({"sources": sources, "stages": stages, "outputs": outputs})
    service.wait_until(lambda: "no sound comes" in service.log(), "a warning")
    service.stop()
    assert service.log().count("no sound comes") == 1


def test_a_camera_without_sound_is_still_recorded(keep, serve, tmp_path):
    archive = tmp_path / "all.mp4"
    service = serve(pipeline(heard(keep(Camera())), all={"uri": archive, "codec": "copy"}))
    service.wait_until(lambda: "no sound comes" in service.log(), "a warning")
    service.stop()
    (file,) = segments(archive)
    assert video.missing(video.decode(file)) == 0
    assert sound.beep_times(file) == []


@pytest.mark.parametrize("first", ["cam", "other"])
def test_a_blend_has_its_first_cameras_sound_across_a_reconnection(camera, serve, tmp_path, first):
    inputs = sorted(["cam", "other"], key=lambda name: name != first)
    content = pipeline(heard(camera), {"type": "blend", "input": inputs, "opacity": 0}, out="a.mkv")
    content["sources"]["other"] = pattern()
    service = serve(content)
    service.pass_frames(120)
    if first == "cam":
        camera.hang_up()
        service.wait_until(lambda: camera.plays == 2, "a new connection")
        service.pass_frames(120)
    service.stop()
    file = segments(tmp_path / "a.mkv")[-1]
    if first == "other":
        assert sound.tracks(file) == ["h264"]
        return
    found = sound.lags(file)
    assert len(found) >= 5
    assert max(abs(found[1]), abs(found[-1])) < 0.1, found


def test_a_reload_stops_the_listening(camera, serve, tmp_path):
    output = {"uri": tmp_path / "all.mp4", "codec": "copy"}
    service = serve(pipeline(heard(camera), all=output))
    service.pass_frames(30)
    service.reload(main=pipeline({"uri": camera.uri, "audio": False}, all=output))
    service.wait_until(lambda: camera.plays == 2, "a new connection")
    service.pass_frames(30)
    service.stop()
    files = segments(output["uri"])
    assert (sound.tracks(files[0]), sound.tracks(files[-1])) == (["h264", "aac"], ["h264"])


@pytest.mark.parametrize("scheme", ["rtmp", "srt", "http"])
def test_other_streams_bring_it_too(keep, run, tmp_path, beeping, scheme):
    server = keep(MediaMtx(tmp_path, hlsVariant="mpegts"))
    keep(server.publishing(beeping, "door"))
    source = {"uri": server.uri(scheme, "door/index.m3u8" if scheme == "http" else "door")}
    if scheme == "srt":
        source = {"uri": server.uri("srt", "").rstrip("/"), "stream_id": "read:door"}
    outputs = {codec: {"uri": f"{codec}.mkv", "codec": codec} for codec in ("copy", "h264")}
    assert run(pipeline(source | {"audio": True}, **outputs), "--duration", "6").wait() == 0
    for codec in outputs:
        found = sound.lags(tmp_path / f"{codec}.mkv")
        assert len(found) >= 3
        assert abs(found[-1]) < 0.05, found


def test_it_stays_in_step_when_a_sender_of_mpeg_ts_starts_anew(serve, tmp_path, beeping):
    uri = f"udp://{LOOPBACK}:{free_port()}"
    service = serve(pipeline({"uri": uri, "audio": True}, all={"uri": "all.mkv", "codec": "copy"}))
    for seconds in ("2", "7"):
        sent = ["-re", "-i", beeping, "-t", seconds, "-c", "copy", "-f", "mpegts", uri]
        subprocess.run([*video.FFMPEG, *sent], check=True, timeout=PATIENCE)
    service.stop()
    found = sound.lags(segments(tmp_path / "all.mkv")[-1])
    assert len(found) >= 5
    assert abs(found[-1]) < 0.05, found


@pytest.mark.parametrize("extension", ["mp4", "mkv", "ts"])
@pytest.mark.parametrize("codec", ["copy", "h264"])
def test_clips_of_a_file_keep_its_sound(run, tmp_path, beeping, codec, extension):
    lines = tmp_path / "objects.jsonl"
    thing = {"class": "car", "score": 1, "box": {"x": 0.4, "y": 0.4, "width": 0.2, "height": 0.2}}
    seen = [{"frame": n, "objects": [thing] * (100 <= n % 300 < 160)} for n in range(600)]
    lines.write_text("".join(json.dumps(line) + "\n" for line in seen))
    stages = [{"type": "objects", "file": lines}, {"type": "track"}]
    stages += [{"type": "zone", "cooldown": "0.5s"}]
    clips = {"uri": f"clips/day.{extension}", "when": "zone", "codec": codec, "input": "cam"}
    process = run(pipeline(beeping, *stages, clips=clips))
    assert process.wait() == 0
    assert "warning" not in process.log()
    files = sorted((tmp_path / "clips").iterdir())
    assert [video.decode(file)[0].number for file in files] == [60, 360]
    for file in files:
        sound.assert_in_step(file, least_beeps=3)


@pytest.mark.parametrize("excerpt", [[], ["--start", "5.5", "--duration", "4"]])
def test_a_copy_of_a_file_keeps_its_sound(run, tmp_path, beeping, excerpt):
    result = tmp_path / "copy.mp4"
    assert run(pipeline(beeping, out={"uri": result, "codec": "copy"}), *excerpt).wait() == 0
    sound.assert_in_step(result, least_beeps=3)

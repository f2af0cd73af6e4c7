"""The routes of timelines, downloads and live video."""

import datetime
import http.client
import json
import os
import socket
import struct
import time
from urllib.parse import urlencode

import pytest

import video
from camera import Camera
from program import Service, pipeline, segments, write_yaml
from support import LOOPBACK, PATIENCE

HALF = [[[0, 0.5], [1, 0.5], [1, 1], [0, 1]]]
HOUR = 3600


def iso(seconds):
    return datetime.datetime.fromtimestamp(seconds, datetime.timezone.utc).isoformat()


def seconds_of(text):
    return datetime.datetime.fromisoformat(text.replace("Z", "+00:00")).timestamp()


def route(name, start, end, **keys):
    return f"/api/pipelines/main/{name}?" + urlencode({"from": iso(start), "to": iso(end), **keys})


def timeline(service, start, end):
    answer = service.ask(route("timeline", start, end, camera="cam"))
    assert answer.code == 200, answer.body
    return json.loads(answer.body)


def plant(folder, start, *options, **keys):
    """A file as the first release named it, of 20 s."""
    path = folder / time.strftime("all_%Y-%m-%d_%H-%M-%SZ.mp4", time.gmtime(start))
    video.make(path, *video.encoder_options(), *options, **keys)
    os.utime(path, (start + 20,) * 2)
    return path


def messages(response):
    while prefix := response.read(6):
        kind, place, length = struct.unpack("!BBI", prefix)
        yield kind, place, response.read(length)


@pytest.fixture
def yesterday():
    return int(time.time()) - 24 * HOUR


@pytest.fixture
def recording(serve, camera):
    return lambda *stages, **options: serve(
        pipeline(camera.uri, *stages, all={"uri": "all.mp4", "codec": "copy", "input": "cam"}),
        **options,
    )


@pytest.fixture
def begin(keep):
    def request(service, path):
        connection = http.client.HTTPConnection(LOOPBACK, service.files.port, timeout=PATIENCE)
        connection.connect()
        connection.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65536)
        connection.request("GET", path)
        return keep(connection.getresponse())

    return request


def live(*outputs):
    return "/api/live?" + urlencode({"outputs": json.dumps([["main", name] for name in outputs])})


def test_a_download_has_the_stretchs_frames_or_names_its_gaps(recording, tmp_path, yesterday):
    for offset in (0, 20, 100):
        plant(tmp_path, yesterday + offset)
    service = recording()
    (found,) = timeline(service, yesterday - HOUR, yesterday + HOUR)["recordings"]
    spans = [[seconds_of(date) - yesterday for date in span] for span in found["spans"]]
    assert spans == [[0, 40], [100, 120]]

    whole = service.get(route("export.mp4", yesterday + 15, yesterday + 25, output="all"))
    assert whole.headers["Content-Disposition"].startswith("attachment; filename*=UTF-8''all_")
    result = tmp_path / "result.mp4"
    result.write_bytes(whole.body)
    assert [picture.number for picture in video.decode(result)] == [*range(450, 600), *range(150)]

    across = (yesterday + 35, yesterday + 105)
    refused = service.get(route("export.mp4", *across, output="all"))
    assert (refused.code, b"that gap is at 0:00:05" in refused.body) == (409, True)
    partial = service.get(route("export.mp4", *across, output="all", gaps="allow"))
    assert partial.headers["Content-Disposition"].endswith("_with-gaps.mp4")
    result.write_bytes(partial.body)
    assert len(video.decode(result)) == 300


def test_bad_requests_get_clear_answers(recording, tmp_path, yesterday):
    plant(tmp_path, yesterday)
    plant(tmp_path, yesterday + 20, size=(640, 368))
    (tmp_path / "elsewhere").mkdir()
    outside = plant(tmp_path / "elsewhere", yesterday + 200)
    (tmp_path / outside.name).symlink_to(outside)
    service = recording(environment={"TZ": "Europe/Berlin"})
    twice = "/api/pipelines/main/export.mp4?output=all&from=2026-10-25T02:30&to=2026-10-25T04:00"
    for path, code, words in [
        (route("export.mp4", yesterday + 200, yesterday + 210, output="all"), 404, "no footage"),
        (route("footage", yesterday - 99, yesterday - 90, output="all"), 404, "footage begins at"),
        (route("export.mp4", yesterday, yesterday + 30, output="all"), 409, "format changes at"),
        (route("export.mp4", yesterday, yesterday + 26 * HOUR, output="all"), 400, "at most 25"),
        (route("export.mp4", yesterday, yesterday + 9, output="../all"), 404, "must name one"),
        (route("timeline", yesterday, yesterday - 1, camera="cam"), 400, "must be later"),
        (route("timeline", yesterday, yesterday + 1, camera="none"), 400, "must name one"),
        (twice, 400, "occurred twice"),
        ("/api/live?outputs=all", 400, "must be a list"),
    ]:
        answer = service.get(path)
        assert (answer.code, words in answer.body.decode()) == (code, True), answer.body


def test_a_download_breaks_off_if_a_file_expires(recording, begin, tmp_path, yesterday):
    padded = ["-b:v", "4M", "-maxrate", "4M", "-bufsize", "4M", "-x264-params", "filler=1"]
    plant(tmp_path, yesterday, *padded)
    second = plant(tmp_path, yesterday + 20)
    service = recording()
    download = begin(service, route("export.mp4", yesterday, yesterday + 40, output="all"))
    assert download.status == 200
    second.unlink()
    with pytest.raises(http.client.IncompleteRead):
        download.read()
    assert f"{second.name}': it has expired" in service.log()


@pytest.mark.parametrize("codec", ["copy", "h264"])
def test_live_video_is_the_outputs_own_and_outlasts_reloads(serve, camera, begin, tmp_path, codec):
    outputs = {"all": {"uri": "all.mp4", "codec": codec}}
    service = serve(pipeline(camera.uri, **outputs))
    service.pass_frames(20)
    stream = messages(begin(service, live("all")))
    result = tmp_path / "live.mp4"
    with result.open("wb") as file:
        for _, payload in zip(range(4), (p for kind, _, p in stream if kind < 2), strict=False):
            file.write(payload)
    sent = camera.frames_sent
    pictures = video.decode(result)
    assert video.missing(pictures) == 0
    assert sent - pictures[-1].number < video.FPS
    service.reload(main=pipeline(camera.uri, **outputs, none="null://"))
    camera.hang_up()
    assert next(kind for kind, _, _ in stream if kind == 0) == 0
    assert next(payload for kind, _, payload in stream if kind == 1)


def test_a_stalled_player_costs_no_frame(keep, serve, begin, tmp_path):
    padded = [[*frame, b"\x0c" + b"\xff" * 40000 + b"\x80"] for frame in video.h264_clip()]
    camera = keep(Camera(clip=padded))
    service = serve(pipeline(camera.uri, all={"uri": "all.mp4", "codec": "copy"}))
    service.pass_frames(10)
    stalled = begin(service, live("all"))
    service.pass_frames(200)
    kinds = [kind for _, (kind, _, _) in zip(range(8), messages(stalled), strict=False)]
    assert kinds.count(0) == 2, "it goes on from the present"
    service.stop()
    assert video.missing(video.decode_all(segments(tmp_path / "all.mp4"))) == 0


def test_nothing_is_shown_that_a_mask_hides(keep, recording, camera, begin, tmp_path, yesterday):
    plant(tmp_path, yesterday)
    service = recording({"type": "mask", "polygons": []})
    stream = messages(begin(service, live("all")))
    assert next(payload for kind, _, payload in stream if kind == 1)
    outputs = {"all": {"uri": "all.mp4", "codec": "copy", "input": "cam"}}
    service.reload(main=pipeline(camera.uri, {"type": "mask", "polygons": HALF}, **outputs))
    signs = (kind for kind, _, _ in stream)
    assert next(kind for kind in signs if kind == 3) == 3
    assert [next(signs), next(signs)] in ([3, 3], [1, 3])

    (shown,) = json.loads(service.get("/api/cameras").body)["cameras"]
    assert (shown["live"], shown["picture"]) == (None, "mask")
    found = timeline(service, yesterday, yesterday + HOUR)
    assert (found["recordings"], found["withheld"]) == ([], ["all"])
    for name in ("footage", "export", "export.mp4"):
        assert service.get(route(name, yesterday, yesterday + 9, output="all")).code == 403

    # Nor once the output has been moved behind the mask.
    service.reload(main=pipeline(camera.uri, {"type": "mask", "polygons": HALF}, all="all.mp4"))
    service.stop()
    service = keep(Service(service.files))
    service.wait_until_ready()
    assert service.get(route("export.mp4", yesterday, yesterday + 9, output="all")).code == 404
    assert timeline(service, yesterday, yesterday + HOUR)["recordings"][0]["spans"] == []


def test_a_second_stream_belongs_to_its_camera(serve, camera, edgepipe, tmp_path):
    def main(*stages, **keys):
        copy = {"uri": "all.mp4", "codec": "copy", "input": "cam"}
        content = pipeline(camera.uri, {"type": "motion", "input": "small"}, *stages, all=copy)
        content["sources"]["small"] = {"uri": camera.uri, "stream_of": "cam", **keys}
        return content

    def events():
        return timeline(service, time.time() - HOUR, time.time() + HOUR)["events"]

    service = serve(main())
    service.wait_until(lambda: "start" in [event["event"] for event in events()], "its motion")
    (shown,) = json.loads(service.get("/api/cameras").body)["cameras"]
    assert (shown["name"], shown["live"]) == ("cam", "all")
    service.reload(main=main({"type": "mask", "polygons": HALF}))
    assert service.get("/api/pipelines/main/snapshot.jpg?stage=cam").code == 403
    assert timeline(service, time.time() - HOUR, time.time())["withheld"] == ["all"]
    for keys, cause in ({"privacy": HALF}, "same camera"), ({"stream_of": "small"}, "main stream"):
        check = edgepipe("check", write_yaml(tmp_path / "bad.yaml", main(**keys)))
        assert check.wait() == 2
        assert cause in check.log()


def test_events_outlive_a_restart_name_their_clip_and_expire(keep, serve, camera, tmp_path):
    def main(max_age):
        clips = {"uri": "clips.mp4", "when": "motion", "max_age": max_age}
        return pipeline(camera.uri, {"type": "motion", "min_duration": "0.1s"}, clips=clips)

    def events(service):
        return timeline(service, time.time() - HOUR, time.time() + HOUR)["events"]

    def starts(service):
        return [event for event in events(service) if event["event"] == "start" and "clip" in event]

    def dates(service):
        return [event["date"] for event in events(service)]

    service = serve(main("1d"))
    (before,) = service.wait_until(lambda: starts(service), "an event with its clip")
    service.stop()
    assert (before["pipeline"], before["camera"]) == ("main", "cam")
    assert before["clip"] == {"output": "clips", "file": segments(tmp_path / "clips.mp4")[0].name}
    folder = tmp_path / "service.state/events/main"
    expired = folder / time.strftime("%Y-%m-%dT%H.jsonl", time.gmtime(time.time() - 26 * HOUR))
    expired.write_text("{}\n")
    with max(folder.glob("*.jsonl")).open("a") as torn:
        torn.write('{"frame": 3, "ti')

    service = keep(Service(service.files))
    service.wait_until_ready()
    service.wait_until(lambda: len(starts(service)) == 2, "one more")
    assert starts(service)[0] == before
    assert not expired.exists()

    # While its pipeline is left out, they keep their age.
    service.reload(main=main("7d"))
    service.stop()
    expired.write_text("{}\n")
    older = folder / time.strftime("%Y-%m-%dT%H.jsonl", time.gmtime(time.time() - 8 * 24 * HOUR))
    older.write_text("{}\n")
    service.files.write({"other": pipeline(camera.uri)})
    service = keep(Service(service.files))
    service.wait_until_ready()
    service.wait_until(lambda: not older.exists(), "the expiry")
    assert expired.exists()
    service.reload(main=main("1s"))
    service.wait_until(lambda: before["date"] not in dates(service), "the event's expiry")

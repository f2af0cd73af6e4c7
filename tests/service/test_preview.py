"""Pictures for the page, and `edgepipe run --preview`."""

import json
import signal
import socket
import types
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

import video
from program import Process, Service, pattern, pipeline, write_yaml
from support import LOOPBACK, PATIENCE, free_port

SNAPSHOT = "/api/pipelines/main/snapshot.jpg"


class Preview(Service):
    """`edgepipe run main.yaml --preview`."""

    def __init__(self, folder, *arguments, password=None):
        port = free_port()
        command = ["run", "main.yaml", "--preview", "--listen", str(port), "--device", "cpu"]
        environment = {"EDGEPIPE_PASSWORD": password or ""}
        Process.__init__(self, folder, *command, *arguments, environment=environment)
        login = {"user": "edgepipe", "password": password} if password else {}
        self.files = types.SimpleNamespace(port=port, http=login)


@pytest.fixture
def clip(tmp_path):
    video.make(tmp_path / "clip.mp4", *video.encoder_options(), frames=10)
    return tmp_path / "clip.mp4"


def test_a_picture_is_shrunk_to_a_width_but_never_enlarged(serve):
    service = serve(pipeline(pattern()))
    service.pass_frames(1)
    assert video.frame_sizes(service.snapshot(query="?width=80")) == [(80, 60)]
    assert video.frame_sizes(service.snapshot(query="?width=1000")) == [(320, 240)]
    for width in ("0", "80.5", "wide", "20000", "nan"):
        assert service.get(f"{SNAPSHOT}?width={width}").code == 400


def test_frames_that_a_snapshot_leaves_untimed_do_not_count_in_the_means(serve):
    service = serve(pipeline(pattern(), {"type": "gaussian"}, video.BRIGHTEN))
    service.pass_frames(1)
    for _ in range(5):
        service.snapshot(query="?stage=gaussian")  # Its picture is folded away.

    def untimed():
        status = service.pipeline()
        return status["sources"]["cam"]["frames_out"] - status["stages"]["gaussian"]["frames"]

    service.wait_until(lambda: untimed() == 5, "five frames without times")


def test_one_frame_serves_the_watchers_of_several_stages(serve, clip):
    stages = [{"type": "gaussian"}, video.BRIGHTEN]
    service = serve(pipeline({"uri": clip, "fps": 1}, *stages))
    service.pass_frames(1)
    names = ["cam", "gaussian", "levels"]

    def fetch(name):
        file = clip.with_name(f"{name}.jpg")
        file.write_bytes(service.get(f"{SNAPSHOT}?stage={name}").body)
        return video.decode(file)[0]

    with ThreadPoolExecutor(len(names)) as threads:

        def of_one_frame():  # A frame may come between two requests.
            pictures = list(threads.map(fetch, names))
            return len({picture.number for picture in pictures}) == 1 and pictures

        source, blurred, brightened = service.wait_until(of_one_frame, "three of one frame")
    assert source.shows(video.GRAY)
    assert blurred.shows(video.GRAY)
    assert brightened.shows(video.BRIGHTENED)


def test_twenty_stalled_clients_cost_no_frame_and_leave_health_answering(serve, keep):
    # Noise makes a JPEG that no socket's buffer holds. The rate leaves a busy machine time.
    service = serve(pipeline(pattern(width=1920, height=1080, fps=2, pattern="noise")))
    service.pass_frames(2)
    dropped = service.source()["frames_dropped"]
    clients = []
    for _ in range(20):
        client = keep(socket.socket())
        client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1)
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 536)
        client.settimeout(PATIENCE)
        client.connect((LOOPBACK, service.files.port))
        client.sendall(f"GET {SNAPSHOT} HTTP/1.1\r\nHost: {LOOPBACK}\r\n\r\n".encode())
        clients.append(client)
    for client in clients:
        assert client.recv(12, socket.MSG_WAITALL) == b"HTTP/1.1 200"
        assert service.get("/healthz").code == 200
    service.pass_frames(4)
    assert service.source()["frames_dropped"] == dropped
    assert len(service.get(SNAPSHOT).body) > 1_000_000


def test_a_pipeline_is_tuned_on_a_file_and_deployed_unchanged(keep, serve, camera, clip, tmp_path):
    recording = {"uri": str(tmp_path / "archive.mp4"), "max_disk": "1GB"}
    source = {"uri": camera.uri, "transport": "tcp"}
    filed = pipeline(source, {"type": "levels"}, {"type": "median"}, archive=recording)
    write_yaml(tmp_path / "main.yaml", filed)
    preview = keep(Preview(tmp_path, "-i", clip, "--set", "median.size=5"))
    preview.wait_until_ready()
    preview.pass_frames(25)  # Longer than the file.
    assert b"<title>edgepipe</title>" in preview.get("/").body
    assert preview.get("/api/status", Host="site.example").code == 403
    assert preview.change({"levels": {"gamma": 2}}, Origin="http://site.example").code == 403
    assert preview.change({"levels": {"gamma": 2}}).code == 200
    tuned = preview.yaml()
    preview.stop(signal.SIGINT)
    assert json.loads((tmp_path / "main.yaml").read_text()) == filed
    assert not list(tmp_path.glob("archive*"))
    assert camera.frames_sent == 0

    stages = [video.BRIGHTEN, {"type": "median", "size": 5}]
    assert yaml.safe_load(tuned) == {**filed, "stages": stages}
    service = serve(tuned)
    service.pass_frames(1)
    assert service.picture().shows(video.BRIGHTENED)


def test_passwords_of_what_the_preview_leaves_out_are_not_in_its_yaml(
    keep, clip, tmp_path, monkeypatch
):
    values = {"BASE": f"rtsp://{LOOPBACK}:1", "MQTT": "mqtt://", "GST": "gst://queue", "DIR": "."}
    for name, value in (values | {"KEY": "token", "LIVE_URI": values["BASE"]}).items():
        monkeypatch.setenv(name, value)
    source = f"rtsp://{LOOPBACK}:1/live?user=ann&password=first-secret"
    hidden = {
        "broker": f"mqtt://ann:second-secret:@{LOOPBACK}:1/door",
        "query": "${BASE}/live?${KEY}=third-secret",
        "login": "${MQTT}fourth-secret@" + LOOPBACK,
        "elements": "${GST} ! fakesink name=fifth-secret",
        "unset": "${NOT_SET}/live?${NOT_SET}=sixth-secret",
        "spaced": f"mqtt://ann:open sesame@{LOOPBACK}:1/a",
        "name": f"mqtt://a-token:@{LOOPBACK}:1/b",
    }
    shown = {"path": "${DIR}/pass=2.mp4", "token": "${BASE}/other?token=${KEY}"}
    shown["elsewhere"] = "mqtt://${NOT_SET}:${NOT_SET}@" + LOOPBACK
    clashing = "${LIVE_URI}/live?token=seventh-secret"
    write_yaml(tmp_path / "main.yaml", pipeline(source, **hidden, **shown, live=clashing))
    preview = keep(Preview(tmp_path, "-i", clip))
    preview.wait_until_ready()
    replaced = {name: f"${{{name.upper()}_URI}}" for name in hidden}
    assert yaml.safe_load(preview.yaml()) == pipeline(
        "${CAM_URI}", **replaced, **shown, live="${LIVE_URI_2}"
    )


def test_a_still_picture_is_repeated_often_enough_to_tune_on(keep, tmp_path):
    write_yaml(tmp_path / "main.yaml", {"stages": []})
    video.make(tmp_path / "photo.png", frames=1)
    preview = keep(Preview(tmp_path, "-i", "photo.png"))
    preview.wait_until_ready()
    preview.wait_until(lambda: preview.source("input")["fps"] > 2, "more than a still's own rate")
    assert preview.outline()["saved"]


def test_a_password_guards_it_and_sighup_reads_the_file_again(keep, clip, tmp_path):
    write_yaml(tmp_path / "main.yaml", {"stages": []})
    preview = keep(Preview(tmp_path, "-i", clip, password="made-up"))
    preview.wait_until_ready()
    assert preview.get("/").code == 401
    speck = [[[0, 0], [0.1, 0], [0, 0.1]]]
    assert preview.change({"input": {"privacy": speck}}).code == 200
    assert yaml.safe_load(preview.yaml())["sources"] == {"input": {"privacy": speck}}
    write_yaml(tmp_path / "main.yaml", {"stages": [video.BRIGHTEN]})
    assert preview.try_reload() is None
    preview.pass_frames(3, source="input")
    assert preview.picture().shows(video.BRIGHTENED)
    assert "made-up" not in preview.log()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--preview"], "has no source"),
        (["--preview", "-i", "missing.mp4"], "missing.mp4"),
        (["--preview", "-i", "test://", "--listen", "192.0.2.1:8080"], "EDGEPIPE_PASSWORD"),
        (["--preview", "-i", "test://", "--listen", "somewhere"], "give a port"),
        (["--preview", "-i", "test://", "--report", "a.json"], "--report"),
        (["--preview", "-i", "test://", "--duration", "1s"], "--duration"),
        (["-i", "test://", "--listen", "8080"], "--preview"),
    ],
)
def test_bad_arguments_are_refused(edgepipe, arguments, cause):
    process = edgepipe("run", "edges", *arguments, environment={"EDGEPIPE_PASSWORD": ""})
    assert process.wait() == 2
    assert cause in process.log()

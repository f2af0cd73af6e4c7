"""Many cameras, many viewers, and clients that are slow or send too much."""

import base64
import contextlib
import resource
import socket
import threading
import time

import pytest

import procfs
import video
from broker import Broker
from camera import Camera
from program import pattern, pipeline, segments
from support import LOOPBACK, PATIENCE, SANITIZED, free_port, stream_uri, wait_for
from viewer import RefusedError, Viewer

LOGIN = {"user": "ann", "password": "made-up"}
TINY = {"width": 64, "height": 48, "fps": 5}
HEADERS = b"a:b\r\n" * 2000


@pytest.fixture(autouse=True, scope="module")
def _many_descriptors():
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    if most < 4096:
        pytest.skip("the hard limit of descriptors is too low")
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 65536), most))


def limited(*options):
    return ["sh", "-c", f'ulimit {" ".join(options)} && exec "$@"', "sh"]


def has_hung_up(client):
    try:
        while client.recv(65536, socket.MSG_DONTWAIT):
            pass
    except BlockingIOError:
        return False
    except ConnectionError:
        pass
    return True


@pytest.mark.skipif(SANITIZED, reason="too slow")
def test_256_pipelines_run(serve):
    tiny = pipeline(pattern(**TINY), {"type": "gaussian"})
    service = serve(tiny, {f"p{n}": tiny for n in range(255)})

    def running():
        cameras = [each["sources"]["cam"] for each in service.status()["pipelines"].values()]
        return sum(camera["frames_out"] > 0 for camera in cameras)

    service.wait_until(lambda: running() == 256, "every camera", 3 * PATIENCE)
    assert service.get("/healthz").code == 200
    assert service.get("/api/pipelines/p254/snapshot.jpg").code == 200


@pytest.mark.skipif(SANITIZED, reason="too slow")
def test_64_cameras_with_64_viewers_run_under_a_soft_limit_of_1024(serve, keep, view, tmp_path):
    camera, broker = keep(Camera(video.h264_clip((64, 48)), fps=5)), keep(Broker(tmp_path))
    port = free_port()
    uris = {name: stream_uri(name, port) for name in ["main", *(f"c{n}" for n in range(63))]}
    # Outputs that shared their encoder would need too few descriptors.
    contents = {
        name: pipeline(camera.uri, live=uri, archive={"uri": f"{name}.mp4", "quality": 50})
        for name, uri in uris.items()
    }
    others = {name: content for name, content in contents.items() if name != "main"}
    service = serve(contents["main"], others, launcher=limited("-Sn", "1024"))
    service.wait_until(lambda: service.get("/healthz").code == 200, "every camera")
    viewers = [view(uri) for uri in uris.values()]
    assert procfs.usage(service.pid, 0.1).descriptors > 1024

    # Its socket gets a number that `select` cannot take.
    contents["main"]["outputs"]["home"] = {"uri": broker.uri()}
    service.reload(**contents)
    service.wait_until(broker.events, "an event")
    for viewer in viewers:
        viewer.wait_for_frames(len(viewer.frames) + 1)
    assert all(viewer.connected for viewer in viewers)
    assert service.get("/healthz").code == 200
    assert all(segments(tmp_path / f"{name}.mp4") for name in uris)


def test_near_a_hard_limit_viewers_are_refused_and_recording_goes_on(serve, keep, tmp_path):
    uri, archive = stream_uri(), {"uri": "a.mp4", "segment": "1s"}
    service = serve(
        pipeline(pattern(**TINY), live=uri, archive=archive), launcher=limited("-n", "128")
    )
    service.pass_frames(1)
    viewers = []
    with contextlib.suppress(RefusedError, ConnectionError):
        while True:
            viewers.append(keep(Viewer(uri)))
    assert 3 < len(viewers) < 64
    for _ in range(200):
        keep(socket.create_connection((LOOPBACK, service.files.port), PATIENCE))
    files = len(segments(tmp_path / "a.mp4"))
    service.wait_until(lambda: len(segments(tmp_path / "a.mp4")) > files + 2, "more files")
    assert service.get("/healthz").code == 200
    assert service.output("archive")["failures"] == 0


ATTACKS = {
    "HTTP, slow": ("http", b"GET /healthz HTTP/1.1\r\na: ", b"b"),
    "HTTP, headers": ("http", b"GET /healthz HTTP/1.1\r\n", HEADERS),
    "HTTP, body": ("http", b"GET /healthz HTTP/1.1\r\nContent-Length: 2000000000\r\n\r\n", HEADERS),
    "RTSP, slow": ("rtsp", b"OPTIONS * RTSP/1.0\r\n" + HEADERS[:7000] + b"a: ", b"b"),
    "RTSP, headers": ("rtsp", b"OPTIONS * RTSP/1.0\r\n", HEADERS),
    "RTSP, body": (
        "rtsp",
        b"OPTIONS * RTSP/1.0\r\nCSeq: 1\r\nContent-Length: 2000000000\r\n\r\n",
        HEADERS,
    ),
}


@pytest.mark.parametrize("attack", ATTACKS)
def test_1000_clients_without_credentials_cost_little_and_no_frame(
    serve, keep, camera, play, tmp_path, attack
):
    protocol, start, more = ATTACKS[attack]
    port, archive = free_port(), tmp_path / "a.mp4"
    live = {"uri": stream_uri("live", port), **LOGIN}
    content = pipeline(camera.uri, live=live, archive={"uri": archive, "segment": "2s"})
    service = serve(content, http=LOGIN, launcher=limited("-Sn", "1024"))
    service.pass_frames(30)
    before = peak = procfs.usage(service.pid, 0.1).resident_kb

    dropped_at_start = service.tally("archive").dropped
    clients, done = [], threading.Event()

    def keep_sending():
        while not done.wait(0.2):
            for client in list(clients):
                with contextlib.suppress(OSError):
                    client.send(more, socket.MSG_DONTWAIT)

    sender = threading.Thread(target=keep_sending)
    sender.start()
    try:
        for number in range(1000):
            client = keep(socket.socket())
            client.settimeout(PATIENCE)
            with contextlib.suppress(ConnectionError):
                client.connect((LOOPBACK, port if protocol == "rtsp" else service.files.port))
                client.send(start)
            client.setblocking(False)
            clients.append(client)
            if number % 50 == 0:
                peak = max(peak, procfs.usage(service.pid, 0.01, max).resident_kb)
        for _ in range(12):
            peak = max(peak, procfs.usage(service.pid, 0.2, max).resident_kb)
            assert service.get("/healthz").code == 200
    finally:
        done.set()
        sender.join()
    play(live["uri"].replace("//", "//ann:made-up@"))

    tally = service.tally("archive")
    print(f"{attack}: grew by {peak - before} kB, dropped {tally.dropped - dropped_at_start}")
    assert SANITIZED or peak - before < 50_000
    assert service.output("archive")["failures"] == service.source()["reconnects"] == 0
    service.stop()
    tally.assert_explains(video.decode_all(segments(archive)))


def test_a_request_has_ten_seconds_however_steadily_it_comes(serve):
    service = serve(pipeline(pattern(**TINY)))
    with socket.create_connection((LOOPBACK, service.files.port), PATIENCE) as client:
        client.sendall(b"GET /healthz HTTP/1.1\r\na: ")
        started = time.monotonic()
        wait_for(lambda: has_hung_up(client) or not client.send(b"b"), "a hang-up")
    assert time.monotonic() - started > 9
    assert service.get("/healthz", Cookie="c" * 16000).code in (200, 503)


def test_an_http_tunnel_takes_viewers_but_no_endless_headers(serve, play, camera):
    port = free_port()
    service = serve(pipeline(camera.uri, live=stream_uri("live", port)))
    service.pass_frames(1)
    player = play(stream_uri("live", port), transport="http")
    with contextlib.ExitStack() as stack:
        halves = []
        for method in ("GET", "POST"):
            halves.append(stack.enter_context(socket.create_connection((LOOPBACK, port), PATIENCE)))
            halves[-1].sendall(f"{method} /live HTTP/1.0\r\nx-sessioncookie: a\r\n\r\n".encode())
            assert method == "POST" or b" 200 " in halves[-1].recv(4096)
        halves[1].sendall(base64.b64encode(b"OPTIONS * RTSP/1.0\r\na:" + b"b\r\n" + HEADERS[:9000]))
        wait_for(lambda: has_hung_up(halves[1]), "a hang-up", 20)
    player.watch(30)


def test_reloads_that_replace_every_pipeline_starve_no_camera(serve):
    service = serve(pipeline(pattern(**TINY)))
    for round_number in range(12):
        service.reload(**{f"p{round_number}-{n}": pipeline(pattern(**TINY)) for n in range(64)})
    service.wait_until(lambda: service.get("/healthz").code == 200, "every camera")

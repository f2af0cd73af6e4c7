"""Where the service listens, and whom it answers. Nothing here listens off loopback."""

import socket

import pytest

import procfs
from program import Service, ServiceFiles, pattern, pipeline
from support import LOOPBACK, free_port, stream_uri

ROUTES = ["/", "/page/tune.js", "/api/status", "/metrics"]
ROUTES += [f"/api/pipelines/main{part}" for part in ("", "/pipeline.yaml", "/snapshot.jpg")]
CREDENTIALS = {"user": "ann", "password": "made up:pw"}


def test_http_asks_for_credentials_on_every_route_but_health(serve):
    service = serve(pipeline(pattern()), http=CREDENTIALS)
    service.pass_frames(1)
    assert service.get("/healthz").code == 200
    for route in ROUTES:
        for wrong in (None, "ann:", "ann:made up", "ann:made up:pw!", "bob:made up:pw"):
            answer = service.get(route, credentials=wrong)
            assert answer.code == 401, (route, wrong)
            assert answer.headers["WWW-Authenticate"].startswith("Basic")
            assert b"main" not in answer.body
        assert service.get(route, credentials="ann:made up:pw").code == 200
    for route in [*ROUTES, "/api/pipelines/main/changes", "/nothing"]:
        for method in ("HEAD", "PATCH", "DELETE", "POST", "PUT", "OPTIONS"):
            assert service.get(route, method=method).code == 401, (method, route)


def test_a_request_addressed_to_another_name_is_refused(serve):
    service = serve(pipeline(pattern()))
    service.pass_frames(1)
    port = service.files.port
    for route in ROUTES:
        for host in ("localhost", f"localhost:{port}", f"{LOOPBACK}:{port}", f"[::1]:{port}"):
            assert service.get(route, Host=host).code == 200, (route, host)
        for host in (f"site.example:{port}", "localhost.site.example", f"{LOOPBACK}.site.example"):
            answer = service.get(route, Host=host)
            assert 400 <= answer.code < 500, (route, host)
            assert b"main" not in answer.body


@pytest.mark.parametrize("keys", [CREDENTIALS, {"public": True}], ids=["credentials", "public"])
def test_credentials_or_public_allow_any_name(serve, keys):
    service = serve(pipeline(pattern()), http=keys)
    assert service.get("/api/status", credentials="ann:made up:pw", Host="cam.example").code == 200


def files_listening_on(folder, server, address, port, keys):
    if server == "http":
        http = {"listen": f"{address}:{port}", **keys}
        return ServiceFiles(folder, {"main": pipeline(pattern())}, http)
    live = {"uri": f"rtsp://{address}:{port}/live", **keys}
    return ServiceFiles(folder, {"main": pipeline(pattern(), live=live)})


@pytest.mark.parametrize("server", ["http", "rtsp"])
@pytest.mark.parametrize("address", ["0.0.0.0", "[::]"])
def test_check_allows_another_address_only_with_credentials_or_public(
    edgepipe, tmp_path, server, address
):
    def check(**keys):
        files = files_listening_on(tmp_path, server, address, free_port(), keys)
        process = edgepipe("check", files.path)
        return process.wait(), process.log()

    status, message = check()
    assert status == 2
    assert "public" in message
    assert "password" in message
    assert check(public=False)[0] == 2
    assert check(user="ann")[0] == 2
    assert check(user="ann", password="")[0] == 2
    assert check(**CREDENTIALS)[0] == 0
    assert check(public=True)[0] == 0


@pytest.mark.parametrize("server", ["http", "rtsp"])
def test_the_service_refuses_to_start_open_to_the_network(keep, tmp_path, server):
    port = free_port()
    # With the port taken, even a service that failed this test could not listen on it.
    keep(socket.create_server((LOOPBACK, port)))
    service = keep(Service(files_listening_on(tmp_path, server, "0.0.0.0", port, {})))
    assert service.wait() == 2
    assert "public" in service.log()


def test_nothing_listens_off_loopback(serve, camera, view):
    rtsp_port = free_port()
    uri = stream_uri(port=rtsp_port)
    main = pipeline(camera.uri, live=uri, rtp=f"udp://{LOOPBACK}:{free_port()}")
    service = serve(main)
    service.pass_frames(1)
    view(uri, "tcp")
    view(uri, "udp")
    listeners = procfs.listeners(service.pid)
    assert {port for kind, _, port in listeners if kind == "tcp"} == {service.files.port, rtsp_port}
    assert [listener for listener in listeners if not listener[1].is_loopback] == []


def test_a_port_alone_means_loopback(keep, tmp_path):
    files = ServiceFiles(tmp_path, {})
    files.http["listen"] = files.port
    files.write({"main": pipeline(pattern())})
    service = keep(Service(files))
    service.wait_until_ready()
    ((_, address, port),) = procfs.listeners(service.pid)
    assert (str(address), port) == (LOOPBACK, files.port)


def test_without_http_nothing_listens(serve, camera):
    service = serve(pipeline(camera.uri), http=None)
    camera.send_frames(15)
    assert procfs.listeners(service.pid) == set()

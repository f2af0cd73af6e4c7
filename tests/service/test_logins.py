"""The viewer's login, and HTTPS."""

import http.client
import json
import shutil
import signal
import ssl
import time

import pytest

from certificates import make_certificate
from program import ServiceFiles, pattern, pipeline
from support import LOOPBACK, PATIENCE, is_listening

HALF = [[[0, 0.5], [1, 0.5], [1, 1], [0, 1]]]
ADMIN = {"user": "admin", "password": "made-up-one"}
BOTH = {**ADMIN, "viewer_user": "guard", "viewer_password": "made-up-two"}
GUARD = "guard:made-up-two"


def test_a_viewer_watches_and_exports_and_changes_nothing(serve):
    main = pipeline(pattern(), {"type": "levels"}, {"type": "mask", "polygons": HALF}, all="a.mp4")
    service = serve(main, http=BOTH | {"allow_changes": True, "allow_unmasked": True})
    service.pass_frames(90)
    start, end = (time.strftime("%FT%TZ", time.gmtime(time.time() + s)) for s in (-60, 0))
    own = "/api/pipelines/main"
    export = f"{own}/export.mp4?output=all&from={start}&to={end}&gaps=allow"
    for route in "/", "/api/cameras", f"{own}/snapshot.jpg", export:
        assert service.get(route, credentials=GUARD).code == 200
        assert service.get(route, credentials="guard:made-up-one").code == 401
    assert not json.loads(service.get(own, credentials=GUARD).body)["allows_changes"]
    for method, route in ("PATCH", own), ("DELETE", f"{own}/changes"):
        answer = service.get(route, credentials=GUARD, method=method, body='{"levels":{"gamma":2}}')
        assert (answer.code, answer.body) == (403, b"this login can only watch and export\n")
    assert service.get(f"{own}/snapshot.jpg?stage=cam", credentials=GUARD).code == 403
    assert service.ask(f"{own}/snapshot.jpg?stage=cam").code == 200
    assert service.change({"levels": {"gamma": 2}}).code == 200


def test_a_viewer_who_loses_the_login_is_hung_up_on(serve):
    main = pipeline(pattern(), all="a.mp4")
    service = serve(main, http=BOTH)
    connection = http.client.HTTPConnection(LOOPBACK, service.files.port, timeout=PATIENCE)
    login = {"Authorization": "Basic Z3VhcmQ6bWFkZS11cC10d28="}
    connection.request("GET", "/api/live?outputs=[[%22main%22,%22all%22]]", headers=login)
    with connection.getresponse() as stream:
        assert stream.read(100)
        service.files.http["viewer_password"] = "made-up-three"
        service.reload(main=main)
        with pytest.raises(http.client.IncompleteRead):
            stream.read()


def test_https_takes_a_renewed_certificate_and_keeps_one_that_works(serve, tmp_path):
    old, new = (make_certificate(tmp_path, name) for name in ("old", "new"))

    def install(certificate, key):
        shutil.copy(certificate, tmp_path / "site.crt")
        shutil.copy(key, tmp_path / "site.key")

    def is_served_with(certificate):
        trust = ssl.create_default_context(cafile=certificate.file)
        connection = http.client.HTTPSConnection(LOOPBACK, service.files.port, context=trust)
        try:
            connection.request("GET", "/api/cameras")
            return b'"main"' in connection.getresponse().read()
        except OSError:
            return False
        finally:
            connection.close()

    install(*old)
    service = serve(pipeline(pattern()))
    service.files.http |= {"cert_file": "site.crt", "key_file": "site.key"}
    service.files.write({"main": pipeline(pattern())})
    for certificate, key, served in (*old, old), (*new, new), (old.file, new.key, new):
        install(certificate, key)
        reloads = service.log().count("reloaded")
        service.send(signal.SIGHUP)
        service.wait_until(lambda n=reloads: service.log().count("reloaded") > n, "a reload")
        assert is_listening(service.files.port)
        assert [is_served_with(old), is_served_with(new)] == [served == old, served == new]
    assert "must be a certificate and its own key" in service.log()
    assert new.key.read_text().splitlines()[1] not in service.log()
    with pytest.raises((ConnectionError, http.client.HTTPException)):
        service.get("/")


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"viewer_user": "guard", "viewer_password": "made-up"}, "anybody may watch"),
        ({**ADMIN, "viewer_user": "guard"}, "needs a 'viewer_user' and a 'viewer_password'"),
        ({**BOTH, "viewer_password": ADMIN["password"]}, "another password"),
        ({"cert_file": "main.yaml"}, "go together"),
        ({"cert_file": "main.yaml", "key_file": "none.key"}, "none.key"),
        ({"cert_file": "main.yaml", "key_file": "main.yaml"}, "a certificate and its own key"),
    ],
)
def test_check_names_what_is_wrong(edgepipe, tmp_path, keys, cause):
    process = edgepipe("check", ServiceFiles(tmp_path, {"main": pipeline(pattern())}, keys).path)
    assert process.wait() == 2
    assert cause in process.log()
    assert "made-up" not in process.log()

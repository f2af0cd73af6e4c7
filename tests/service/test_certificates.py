"""Which cameras are trusted."""

import shutil
import ssl
import subprocess

import pytest

from camera import Camera
from certificates import make_certificate
from program import pipeline
from web_camera import WebCamera

LOGIN = {"user": "admin", "password": "made-up"}


@pytest.fixture(params=[Camera, WebCamera], ids=["rtsps", "https"])
def camera_with(request, keep):
    credentials = tuple(LOGIN.values())
    return lambda certificate: keep(
        request.param(tls=certificate.context(), credentials=credentials)
    )


@pytest.fixture
def authority(tmp_path):
    return make_certificate(tmp_path, "authority")


@pytest.fixture
def read(run):
    def start(camera, launcher=(), **keys):
        source = {"uri": camera.uri, **LOGIN, **keys}
        return run(pipeline(source), "--duration", "0.1", launcher=launcher)

    return start


def test_an_unknown_certificate_is_refused_with_a_remedy_that_works(camera_with, read, tmp_path):
    own = make_certificate(tmp_path, "own", "DNS:factory.invalid")
    camera = camera_with(own)
    line = read(camera).failure()
    assert "its certificate is self-signed" in line
    digits = own.fingerprint().partition("=")[2]
    assert line.endswith(f"set 'fingerprint: {digits}'")
    other = make_certificate(tmp_path, "other").fingerprint()
    assert "is not the one that 'fingerprint' names" in read(camera, fingerprint=other).failure()
    assert camera.paths == []
    assert read(camera, fingerprint=digits).wait() == 0


def test_an_authority_vouches_only_for_its_own_and_for_the_name(
    camera_with, read, authority, tmp_path
):
    good = camera_with(make_certificate(tmp_path, "good", authority=authority))
    assert read(good, ca_file=authority.file.name).wait() == 0
    for certificate, cause in [
        (make_certificate(tmp_path, "a", "DNS:other.invalid", authority), "is for another name"),
        (make_certificate(tmp_path, "b"), "is not from an authority in 'ca_file'"),
    ]:
        camera = camera_with(certificate)
        assert cause in read(camera, ca_file=authority.file).failure()
        assert camera.paths == []


def test_the_system_is_trusted_unless_a_key_says_otherwise(camera_with, read, authority, tmp_path):
    # In a mount namespace of its own, the system has only this authority.
    replace = 'mount --bind "$0" /etc/ssl/certs/ca-certificates.crt && exec "$@"'
    launcher = ["unshare", "-rm", "sh", "-c", replace, authority.file]
    if not shutil.which("unshare") or subprocess.run([*launcher, "true"], check=False).returncode:
        pytest.skip("needs a mount namespace")
    camera = camera_with(make_certificate(tmp_path, "good", authority=authority))
    other = make_certificate(tmp_path, "other")
    assert (
        "'fingerprint' names" in read(camera, launcher, fingerprint=other.fingerprint()).failure()
    )
    assert "in 'ca_file'" in read(camera, launcher, ca_file=other.file).failure()
    assert camera.paths == []
    assert read(camera, launcher).wait() == 0


def test_check_reads_the_ca_file(edgepipe, authority):
    for file, status in [(authority.file, 0), (authority.key, 2), ("absent.pem", 2)]:
        keys = ["-i", "https://127.0.0.1/", "--set", f"input.ca_file={file}", "-o", "null://"]
        check = edgepipe("check", "edges", *keys)
        assert (check.wait(), "cannot read the ca_file" in check.log()) == (status, status == 2)


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
def test_a_session_that_is_resumed_passes_no_new_pin_by(camera_with, serve, tmp_path, version):
    own, other = (make_certificate(tmp_path, name) for name in ("own", "other"))
    camera = camera_with(own)
    camera.tls.maximum_version = version
    source = {"uri": camera.uri, **LOGIN, "fingerprint": own.fingerprint()}
    service = serve(pipeline(source))
    service.pass_frames(1)
    camera.hang_up()
    service.wait_for_source(state="up", reconnects=1)
    changed = {"uri": camera.uri + "?second", "fingerprint": other.fingerprint()}
    service.reload(main=pipeline(source | changed))
    assert "'fingerprint' names" in service.wait_for_source(state="down")["error"]
    assert not any("second" in path for path in camera.paths)

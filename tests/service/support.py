"""Waiting, ports and tools: what every other part of the harness needs."""

import os
import random
import shutil
import socket
import time
from pathlib import Path

import pytest

LOOPBACK = "127.0.0.1"
SANITIZED = os.environ.get("EDGEPIPE_SANITIZED") == "1"
# How long anything may take. Only a failing test waits this long.
PATIENCE = 90 if SANITIZED else 30

_port_claims = []


def wait_for(condition, what, seconds=PATIENCE):
    """Returns the first true result of `condition`."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(0.05)
    return result


def free_port():
    """Returns an even port that, like the next, is free and stays this process's until it exits.

    It is below the kernel's ephemeral range, so no connection takes it while a server is down.
    """
    while True:
        port = random.SystemRandom().randrange(12000, 30000, 2)
        claim = socket.socket(socket.AF_UNIX)
        try:
            claim.bind(f"\0edgepipe-test-port-{port}")
            for kind in (socket.SOCK_STREAM, socket.SOCK_DGRAM):
                for number in (port, port + 1):
                    with socket.socket(type=kind) as probe:
                        probe.bind((LOOPBACK, number))
        except OSError:
            claim.close()
        else:
            _port_claims.append(claim)
            return port


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


def stream_uri(name="live", port=None):
    return f"rtsp://{LOOPBACK}:{port or free_port()}/{name}"


def tool(name):
    """Returns a program's path, or skips the test."""
    return shutil.which(name) or pytest.skip(f"{name} is not on PATH")


def end(process):
    process.kill()
    process.wait()


def sample(name):
    if "EDGEPIPE_MEDIA_DIR" not in os.environ:
        pytest.skip("needs EDGEPIPE_MEDIA_DIR")
    return Path(os.environ["EDGEPIPE_MEDIA_DIR"]) / name

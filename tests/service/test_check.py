"""`edgepipe check` on service files, and on the examples in the documentation."""

import re
import socket
from pathlib import Path

import pytest

from program import ServiceFiles, pattern, pipeline, write_yaml
from support import LOOPBACK, free_port, stream_uri

DOCUMENT = Path(__file__).parents[2] / "docs" / "service.md"
EXAMPLES = re.findall(r"^```yaml\n(.*?)^```", DOCUMENT.read_text(), re.MULTILINE | re.DOTALL)
UNUSED = stream_uri("same")
ONE = "pipelines: {main: main.yaml}\n"
TEST_SOURCE = "sources: {cam: {uri: 'test://'}}\n"

# The mistake is on the second line of each. The word must be in the message.
BAD_SERVICES = {
    "unknown key": (ONE + "htp: {listen: 8080}", "htp"),
    "unknown http key": (ONE + "http: {lisen: 8080}", "lisen"),
    "port out of range": (ONE + "http: {listen: '127.0.0.1:70000'}", "listen"),
    "no port": (ONE + "http: {listen: nonsense}", "listen"),
    "user without password": (ONE + "http: {user: ann}", "password"),
    "unknown device": (ONE + "device: abacus", "abacus"),
    "no pipelines": ("device: cpu\npipelines: {}", "pipeline"),
    "one name twice": ("pipelines: {main: main.yaml,\n  main: main.yaml}", "main"),
    "missing file": ("pipelines:\n  main: absent.yaml", "absent.yaml"),
}
BAD_SOURCES = {
    "transport": {"uri": UNUSED, "transport": "pigeon"},
    "read_timeout": {"uri": UNUSED, "read_timeout": 5},
    "exposure": {"uri": UNUSED, "exposure": "10ms"},
    "flip": {"uri": "csi://0", "flip": "sideways"},
}
BAD_OUTPUTS = {
    ".y4m": "out.y4m",
    "max_disk": {"uri": "out.mp4", "max_disk": "much"},
    "segment": {"uri": UNUSED, "segment": "1min"},
    "udp://": "udp://127.0.0.1",
}


@pytest.fixture
def complaint(edgepipe):
    """Checks a file that must be refused, and gives the message."""

    def check(path):
        process = edgepipe("check", path)
        assert process.wait() == 2
        return process.log()

    return check


def test_check_opens_no_camera_port_or_file(edgepipe, keep, camera, tmp_path):
    port, folder = free_port(), tmp_path / "recordings"
    main = pipeline(
        camera.uri, {"type": "sobel"}, live=stream_uri(port=port), file=folder / "a.mp4"
    )
    absent = pipeline(f"v4l2://{tmp_path}/unplugged")
    files = ServiceFiles(tmp_path, {"front": main, "back": absent})
    # A running service would hold these.
    for taken in (port, files.port):
        keep(socket.create_server((LOOPBACK, taken)))
    process = edgepipe("check", files.path)
    assert process.wait() == 0
    assert "front" in process.log()
    assert "back" in process.log()
    assert camera.connection_times == []
    assert not folder.exists()


@pytest.mark.parametrize(("text", "word"), BAD_SERVICES.values(), ids=BAD_SERVICES)
def test_a_mistake_in_the_service_file_is_given_with_its_line(complaint, tmp_path, text, word):
    write_yaml(tmp_path / "main.yaml", pipeline(pattern()))
    message = complaint(write_yaml(tmp_path / "service.yaml", text))
    assert "service.yaml:2" in message
    assert word in message


@pytest.mark.parametrize("word", [*BAD_SOURCES, *BAD_OUTPUTS])
def test_a_mistake_in_a_pipeline_is_given_with_its_file(complaint, tmp_path, word):
    main = pipeline(BAD_SOURCES.get(word, pattern()), out=BAD_OUTPUTS.get(word, "null://"))
    message = complaint(ServiceFiles(tmp_path, {"main": main}).path)
    assert re.search(r"main\.yaml:\d+", message)
    assert word in message.replace(str(tmp_path), "").lower()


def test_a_pipeline_needs_its_own_sources(complaint, tmp_path):
    assert "source" in complaint(ServiceFiles(tmp_path, {"main": "stages: []"}).path)


@pytest.mark.parametrize("output", [UNUSED, "same.mp4"], ids=["stream", "recording"])
def test_two_pipelines_cannot_have_one_output(complaint, tmp_path, output):
    twins = dict.fromkeys(["first", "second"], pipeline(pattern(), out=output))
    assert "same" in complaint(ServiceFiles(tmp_path, twins).path)


def test_there_may_be_256_pipelines(edgepipe, complaint, tmp_path):
    def service_of(count):
        return ServiceFiles(tmp_path, {f"p{n}": pipeline(pattern()) for n in range(count)}).path

    assert edgepipe("check", service_of(256)).wait() == 0
    assert "256" in complaint(service_of(257)).replace(str(tmp_path), "")


def test_the_document_has_examples():
    assert len(EXAMPLES) >= 2


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda text: text.split(":")[0])
def test_an_example_in_the_document_is_valid(edgepipe, tmp_path, example):
    example = example.replace("/var/lib/edgepipe", str(tmp_path))

    def has(key):
        return re.search(f"^{key}:", example, re.MULTILINE)

    if has("pipelines") or has("http"):
        text = example if has("pipelines") else ONE + example
        for name in re.findall(r"[\w-]+\.yaml", text):
            write_yaml(tmp_path / name, pipeline(pattern()))
        path = write_yaml(tmp_path / "service.yaml", text)
    else:
        parts = {
            "sources": TEST_SOURCE,
            "stages": "stages: []\n",
            "outputs": "outputs: {none: {uri: 'null://'}}\n",
        }
        text = example + "".join(part for key, part in parts.items() if not has(key))
        path = ServiceFiles(tmp_path, {"main": text}).path
    variables = dict.fromkeys(re.findall(r"\$\{(\w+)\}", example), "made-up")
    assert edgepipe("check", path, environment=variables).wait() == 0

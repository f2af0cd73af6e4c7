"""What Home Assistant is told, and the events of outputs."""

import itertools
import json
import re
import signal
import subprocess

import pytest

import video
from broker import Broker
from program import Service, pipeline
from support import LOOPBACK, PATIENCE

HALF = [[[0, 0.5], [1, 0.5], [1, 1], [0, 1]]]


@pytest.fixture
def broker(keep, tmp_path):
    return keep(Broker(tmp_path))


def entities(broker):
    """By name. Home Assistant takes only these characters in the topics."""
    found = {}
    for topic, message in broker.all_retained("homeassistant/#").items():
        entity = json.loads(message)
        component = re.fullmatch(r"homeassistant/(\w+)/[\w-]+/[\w-]+/config", topic, re.ASCII)[1]
        found[entity["name"]] = entity | {"component": component}
    return found


def passing_car(folder):
    lines = folder / "objects.jsonl"
    with lines.open("w") as file:
        for n in range(6000):
            box = {"x": 0.4, "y": (n - 60) / 150, "width": 0.2, "height": 0.2}
            seen = [{"class": "car", "score": 1, "box": box}] * (60 <= n < 170)
            print(json.dumps({"frame": n, "objects": seen}), file=file)
    return [
        {"type": "objects", "file": lines},
        {"type": "track"},
        {"name": "gate", "type": "count", "line": [[0, 0.5], [1, 0.5]]},
        {"name": "drive/way #1", "type": "zone", "cooldown": "0.5s"},
    ]


def test_each_entity_is_described_and_follows_what_happens(serve, camera, broker, tmp_path):
    stages = [{"type": "motion"}, *passing_car(tmp_path), {"type": "mask", "polygons": HALF}]
    home = {"uri": broker.uri(), "home_assistant": True}
    service = serve(pipeline(camera.uri, *stages, home=home, all="all.mp4"))
    service.wait_until(lambda: len(entities(broker)) == 8, "the entities")
    found = entities(broker)
    assert {name: (e["component"], e.get("device_class")) for name, e in found.items()} == {
        "Connection": ("binary_sensor", "connectivity"),
        "motion": ("binary_sensor", "motion"),
        "drive/way #1": ("binary_sensor", "occupancy"),
        "all problem": ("binary_sensor", "problem"),
        "gate forward": ("sensor", None),
        "gate back": ("sensor", None),
        "gate total": ("sensor", None),
        "Last event": ("image", None),
    }
    assert len({e["unique_id"] for e in found.values()}) == 8
    assert {(e["device"]["name"], e["availability"][0]["topic"]) for e in found.values()} == {
        ("main", "door/status")
    }

    def states(name):
        return broker.messages(found[name]["state_topic"])

    service.wait_until(lambda: states("drive/way #1") == ["OFF", "ON", "OFF"], "the car to leave")
    assert [states(f"gate {way}")[-1] for way in ("forward", "back", "total")] == ["1", "0", "1"]
    assert "ON" in states("motion")
    assert {(e["pipeline"], e["camera"]) for e in broker.events()} == {("main", "cam")}
    picture = tmp_path / "event.jpg"
    topic = ["-t", found["Last event"]["image_topic"], "-C", "1", "-N"]
    subscribe = ["mosquitto_sub", "-h", LOOPBACK, "-p", str(broker.port), *topic]
    picture.write_bytes(subprocess.check_output(subscribe, timeout=PATIENCE))
    assert video.decode(picture)[0].shows(0), "it has its mask"

    service.reload(main=pipeline(camera.uri, *stages, home=home | {"queue": 99}, all="all.mp4"))
    camera.stop()
    service.wait_until(lambda: states("Connection")[-2:] == ["ON", "OFF"], "the camera's loss")
    assert states("gate total") == ["0", "1"], "a reload counts nothing twice"


def test_entities_that_are_gone_are_removed(keep, serve, camera, broker):
    home = {"uri": broker.uri(), "home_assistant": True}
    stages = [{"type": "motion", "name": name} for name in ("left", "right")]
    service = serve(pipeline(camera.uri, *stages, home=home))
    service.wait_until(lambda: "right" in entities(broker), "the entities")
    service.reload(main=pipeline(camera.uri, stages[0], home=home))
    service.wait_until(lambda: "right" not in entities(broker), "a removal")
    service.stop()
    assert (broker.status(), "left" in entities(broker)) == ("offline", True)
    service.files.write({"main": pipeline(camera.uri, home=home)})
    service = keep(Service(service.files))
    service.wait_until(lambda: list(entities(broker)) == ["Connection"], "more removals")


def test_a_killed_services_states_are_never_shown(keep, serve, camera, broker, tmp_path):
    home = {"uri": broker.uri(), "home_assistant": True}
    car = {"class": "car", "score": 1, "box": {"x": 0.4, "y": 0.4, "width": 0.2, "height": 0.2}}
    lines = [json.dumps({"frame": n, "objects": [car] * (n >= 60)}) for n in range(6000)]
    (tmp_path / "car.jsonl").write_text("\n".join(lines) + "\n")
    stages = [{"type": "objects", "file": tmp_path / "car.jsonl"}, {"type": "zone"}]
    service = serve(pipeline(camera.uri, *stages, home=home))
    zone = service.wait_until(lambda: entities(broker).get("zone"), "the entities")
    topics = [zone["state_topic"], *(entry["topic"] for entry in zone["availability"])]

    def shown():
        latest, states = {}, []
        for line in broker.lines():
            topic, _, latest[topic] = line.rpartition(" ")
            state, *availability = map(latest.get, topics)
            states.append(state if availability == ["online"] * 2 else "unavailable")
        return [state for state, _ in itertools.groupby(states)]

    service.wait_until(lambda: shown()[-1] == "ON", "the car")
    service.stop(signal.SIGKILL)
    service = keep(Service(service.files))
    service.wait_until(lambda: len(shown()) >= 5, "its return")
    assert shown()[:5] == ["unavailable", "OFF", "ON", "unavailable", "OFF"]


def test_a_picture_goes_with_its_masks_and_the_entities_with_the_key(serve, camera, broker):
    def main(home_assistant=True, **keys):
        home = {"uri": broker.uri(), "home_assistant": home_assistant}
        return pipeline({"uri": camera.uri, **keys}, {"type": "motion"}, home=home)

    def sizes():
        pictures = broker.messages("door/pictures/main/cam")
        return [0 if message == "(null)" else len(message) for message in pictures]

    service = serve(main())
    service.wait_until(lambda: sizes() and sizes()[-1] > 0, "a picture")
    before = len(sizes())
    service.reload(main=main(privacy=HALF))
    service.wait_until(lambda: 0 in sizes()[before:], "its removal")
    presence = entities(broker)["motion"]["availability"][1]["topic"]
    assert broker.retained(presence) == "online"
    service.reload(main=main(home_assistant=False, privacy=HALF))
    service.wait_until(lambda: broker.retained(presence) == "offline", "them to be unavailable")
    assert sizes()[-1] == 0


def test_a_cameras_two_streams_are_one_device(serve, camera, broker):
    home = {"uri": broker.uri(), "home_assistant": True}
    main = pipeline(camera.uri, {"type": "motion", "input": "small"}, home=home)
    main["sources"]["small"] = {"uri": camera.uri, "stream_of": "cam"}
    main["outputs"]["all"] = {"uri": "all.mp4", "input": "cam", "codec": "copy"}
    service = serve(main)
    found = service.wait_until(lambda: entities(broker), "the entities")
    assert {entity["device"]["name"] for entity in found.values()} == {"main"}


def test_nothing_is_announced_unasked(serve, camera, broker):
    service = serve(pipeline(camera.uri, {"type": "motion"}, home=broker.uri()))
    service.wait_until(lambda: len(broker.events()) >= 2, "motion")
    assert set(broker.all_retained("#")) == {"door/status", "door/cameras/main/cam"}


def test_a_failed_output_and_its_recovery_are_events(serve, camera, broker, tmp_path):
    def told():
        return [(e["event"], e["camera"]) for e in broker.events() if e["stage"] == "all"]

    blocker = tmp_path / "footage"
    blocker.mkdir()
    all_ = {"uri": "footage/all.mp4", "segment": "1s", "codec": "copy"}
    service = serve(pipeline(camera.uri, home=broker.uri(), all=all_))
    service.pass_frames(10)
    blocker.rename(tmp_path / "moved")
    blocker.touch()
    service.wait_until(lambda: told() == [("failed", "cam")], "the failure")
    assert "footage" in broker.events()[-1]["error"]
    blocker.unlink()
    service.wait_until(lambda: told()[1:] == [("recovered", "cam")], "the recovery")


def test_a_full_disk_is_an_event(serve, camera, broker, tmp_path):
    (tmp_path / "log.jsonl").symlink_to("/dev/full")
    service = serve(pipeline(camera.uri, home=broker.uri(), log="log.jsonl"))
    (event,) = service.wait_until(
        lambda: [e for e in broker.events() if e["stage"] == "log"][:1], "an event"
    )
    assert event["event"] == "disk_full"

"""Events of motion and of cameras, in a log and at a real broker."""

import datetime
import re
import signal
import subprocess
import time

import pytest

import scenes
import video
from broker import Broker
from certificates import make_certificate
from program import pattern, pipeline
from support import LOOPBACK, free_port, tool, wait_for

MOTION = {"type": "motion"}
QUICK_MOTION = MOTION | {"min_duration": "0s", "cooldown": "100ms"}
BALL = pattern(pattern="ball")


@pytest.fixture
def broker(keep, tmp_path):
    return keep(Broker(tmp_path))


@pytest.fixture
def twitching(tmp_path):
    """Looped, it gives four events a second."""
    return scenes.make(tmp_path / "in.mkv", 10, *((t / 2 + 0.2, t / 2 + 0.4) for t in range(20)))


def names(events):
    return [event["event"] for event in events]


def for_the_broker(log):
    """An output is not told of its own trouble."""
    return [event for event in scenes.lines(log) if event["stage"] != "mqtt"]


def test_every_event_arrives_in_order_across_restarts_of_the_broker(
    serve, broker, twitching, tmp_path
):
    log = tmp_path / "events.jsonl"
    service = serve(pipeline(twitching, QUICK_MOTION, log=log, mqtt=broker.uri()))

    def pass_events(count):
        goal = len(scenes.lines(log)) + count
        service.wait_until(lambda: len(scenes.lines(log)) >= goal, "more events")

    for _ in range(2):
        pass_events(3)
        broker.stop()
        service.wait_until(lambda: service.output("mqtt")["error"], "the outage")
        assert service.get("/healthz").code == 503
        pass_events(6)
        broker.start()
        service.wait_for_output("mqtt", error=None)
    pass_events(3)
    assert broker.status() == "online"
    service.stop()
    outages = [event for event in scenes.lines(log) if event["stage"] == "mqtt"]
    assert names(outages)[:2] == ["failed", "recovered"]
    logged = for_the_broker(log)
    wait_for(lambda: logged[-1] in broker.events(), "the last event")
    assert broker.events() == logged
    assert names(logged) == ["up"] + ["start", "end"] * (len(logged) // 2)
    assert broker.status() == "offline"


def test_a_full_queue_drops_its_oldest_and_says_so(serve, broker, twitching, tmp_path):
    broker.stop()
    log = tmp_path / "events.jsonl"
    service = serve(
        pipeline(twitching, QUICK_MOTION, log=log, mqtt={"uri": broker.uri(), "queue": 3})
    )
    service.wait_until(lambda: service.output("mqtt")["frames_dropped"] >= 2, "drops")
    assert "queue" in service.output("mqtt")["alarm"]
    broker.start()
    dropped = service.wait_for_output("mqtt", error=None, alarm=None)["frames_dropped"]
    service.stop()
    wait_for(lambda: broker.events() == for_the_broker(log)[dropped:], "all the others")


def test_the_last_will_tells_of_a_kill_but_not_of_a_reload(serve, broker):
    service = serve(pipeline(BALL, MOTION, mqtt=broker.uri()))
    wait_for(broker.events, "an event")
    service.reload(main=pipeline(BALL, MOTION, mqtt={"uri": broker.uri(), "queue": 50}))
    service.pass_frames(45)
    wait_for(lambda: broker.status() == "online", "the status")
    service.stop(signal.SIGKILL)
    wait_for(lambda: broker.status() == "offline", "the last will")


def test_a_camera_goes_down_and_up_on_our_clock(serve, camera, broker, tmp_path):
    log = tmp_path / "events.jsonl"
    source = {"uri": camera.uri, "max_retry_delay": "250ms"}
    began = time.time()
    service = serve(pipeline(source, MOTION, log=log, mqtt=broker.uri()))
    wait_for(lambda: names(scenes.lines(log)) == ["up", "start"], "motion")
    camera.stop()
    service.wait_until(lambda: service.source()["reconnects"] >= 2, "retries")
    camera.start()
    wait_for(lambda: len(scenes.lines(log)) == 6, "motion again")
    service.stop()
    events = scenes.lines(log)
    assert names(events) == ["up", "start", "end", "down", "up", "start", "end"]
    assert (events[3]["stage"], bool(events[3]["error"])) == ("cam", True)
    # The camera's own timestamps start anew with each connection.
    dates = [datetime.datetime.strptime(e["date"], "%Y-%m-%dT%H:%M:%S.%f%z") for e in events]
    assert began <= dates[0].timestamp() <= dates[-1].timestamp() <= time.time()
    for event, date in zip(events[1:], dates[1:], strict=True):
        elapsed = (date - dates[1]).total_seconds()
        assert event["time"] - events[1]["time"] == pytest.approx(elapsed, abs=1.1)
    wait_for(lambda: broker.events() == events, "the same at the broker")


def test_an_event_outlasts_a_reload_and_ends_with_its_stage(serve, broker):
    service = serve(pipeline(BALL, MOTION, mqtt=broker.uri()))
    wait_for(lambda: names(broker.events()) == ["up", "start"], "motion")
    service.reload(main=pipeline(BALL, MOTION, {"type": "flip"}, mqtt=broker.uri()))
    service.pass_frames(45)
    assert names(broker.events()) == ["up", "start"]
    service.reload(main=pipeline(BALL, mqtt=broker.uri()))
    wait_for(lambda: names(broker.events()) == ["up", "start", "end"], "the end")


def test_an_event_ends_when_its_pipeline_fails(serve, camera, tmp_path):
    log = tmp_path / "events.jsonl"
    service = serve(pipeline(camera.uri, {"type": "crop", "height": 200}, MOTION, log=log))
    service.wait_until(lambda: "start" in names(scenes.lines(log)), "a start")
    camera.clip = video.h264_clip((640, 32), 30)
    service.wait_until(lambda: service.pipeline()["restarts"] >= 1, "a restart")
    service.stop()
    motion = names(line for line in scenes.lines(log) if line["stage"] == "motion")
    assert motion == ["start", "end"] * (len(motion) // 2)


def test_an_output_that_a_reload_changes_gets_the_event_under_way(serve, broker):
    service = serve(pipeline(BALL, MOTION, mqtt=broker.uri()))
    wait_for(lambda: names(broker.events()) == ["up", "start"], "motion")
    service.reload(main=pipeline(BALL, MOTION, mqtt=broker.uri("yard")))
    service.stop()
    wait_for(lambda: names(broker.events("yard")) == ["up", "start", "end"], "the whole event")
    assert broker.events("yard")[:2] == broker.events()


def test_a_broker_after_a_mosaic_hears_of_each_camera(serve, broker):
    both = pipeline(
        BALL, MOTION, {"type": "mosaic", "input": ["motion", "dead"]}, mqtt=broker.uri()
    )
    both["stages"][1] |= {"width": 320, "height": 120}
    both["sources"]["dead"] = {"uri": f"rtsp://{LOOPBACK}:{free_port()}/none"}
    serve(both)
    expected = {("cam", "up"), ("dead", "down"), ("motion", "start")}
    wait_for(lambda: {(e["stage"], e["event"]) for e in broker.events()} == expected, "all three")


def test_tls_and_credentials(serve, keep, tmp_path):
    server, server_key = make_certificate(tmp_path, "server")
    client, client_key = make_certificate(tmp_path, "client")
    users, password = tmp_path / "users", "p@ss w%40rd/#"
    subprocess.run([tool("mosquitto_passwd"), "-b", "-c", users, "door", password], check=True)
    tls = [f"certfile {server}", f"keyfile {server_key}", f"cafile {client}"]
    broker = keep(Broker(tmp_path, *tls, "require_certificate true", f"password_file {users}"))
    good = {"user": "door", "password": password, "ca_file": server.name}
    good |= {"uri": broker.uri("door", "mqtts"), "cert_file": client, "key_file": client_key}
    wrong = {
        "'password'": good | {"password": "not this one"},
        "certificate verify failed": good | {"ca_file": client},
        "mqtts://": {"uri": broker.uri()},
        "cert": {key: good[key] for key in ("uri", "user", "password", "ca_file")},
    }
    outputs = {f"wrong{i}": keys for i, keys in enumerate(wrong.values())}
    service = serve(pipeline(pattern(), good=good, **outputs))
    for name, cause in zip(outputs, wrong, strict=True):
        assert cause in service.wait_until(lambda name=name: service.output(name)["error"], name)
    wait_for(lambda: sorted(names(broker.events())) == ["failed"] * 4 + ["up"], "the events")
    assert "not this one" not in str(broker.events())
    shown = service.log() + str(service.status())
    assert password not in shown
    assert "not this one" not in shown


def test_a_file_fails_if_its_events_cannot_be_delivered(run, broker, twitching):
    assert (
        run(pipeline(twitching, QUICK_MOTION, mqtt={"uri": broker.uri(), "queue": 2})).wait() == 0
    )
    wait_for(lambda: names(broker.events()) == ["start", "end"] * 20, "all events")
    broker.stop()
    process = run(pipeline(twitching, QUICK_MOTION, mqtt=broker.uri()))
    assert process.wait() == 1
    assert "Connection refused; events left undelivered: 40" in process.log()


def test_the_manuals_pipeline_runs_and_gives_the_fields_that_it_shows(serve, broker, tmp_path):
    scene = scenes.make(tmp_path / "in.mkv", 3, (0.5, 1.5))
    text = scenes.examples("events.md", "yaml")[0].replace("/var/lib/edgepipe/", "")
    text = re.sub(r'"mqtt://.*?"', f'"{broker.uri()}"', text.replace("/dev/video0", scene.name))
    serve(text)
    wait_for(lambda: len(broker.events()) >= 3 and any(tmp_path.glob("door_*.mp4")), "an event")
    (tmp_path / "shown").write_text(scenes.examples("events.md", "json")[0])
    shown = [list(event) for event in scenes.lines(tmp_path / "shown")]
    assert [list(event) for event in scenes.lines(tmp_path / "door.jsonl")[:3]] == shown[:3]


def test_each_cameras_state_is_retained(serve, keep, camera, tmp_path):
    broker, topic = keep(Broker(tmp_path)), "door/cameras/main/a%2Fb%23 é"

    def content(name):
        sources = {name: {"uri": camera.uri}}
        return {"sources": sources, "stages": [], "outputs": {"home": {"uri": broker.uri()}}}

    camera.answers = False
    service = serve(content("a/b# é"))
    service.wait_until(lambda: broker.retained(topic) == "connecting", "the first state")
    camera.answers = True
    camera.hang_up()
    service.wait_until(lambda: broker.retained(topic) == "up", "up")
    camera.stop()
    service.wait_until(lambda: broker.retained(topic) == "down", "down")
    assert broker.status() == "online"
    changed = content("a/b# é")
    changed["outputs"]["home"]["queue"] = 5
    service.reload(main=changed)
    time.sleep(1)  # For the old output's goodbye.
    service.wait_until(lambda: broker.retained(topic) == "down", "the new output's word")
    service.stop()
    assert broker.retained(topic) == ""

"""`track`, `count` and `zone`, on detections that are replayed."""

import random
from collections import Counter

import pytest

import boxes
import mot
import scenes
from boxes import box, drive, shaken, together
from broker import Broker
from metrics import Metrics
from program import pipeline, segments

TRACK = {"type": "track"}
COUNT = {"type": "count", "line": [[0, 0.5], [1, 0.5]]}
ZONE = {"type": "zone"}
PARKED = [[box(0.5, 0.5, 0.2)]]


@pytest.fixture
def results(run, tmp_path):
    def of(frames, *stages, fps=boxes.FPS):
        objects = boxes.write(tmp_path / "in.jsonl", frames)
        content = pipeline(boxes.source(len(frames), fps), objects, *stages, log="out.jsonl")
        assert run(content, "--overwrite").wait() == 0
        return scenes.lines(tmp_path / "out.jsonl")

    return of


def ids(lines):
    return {found["id"] for line in lines for found in line["objects"]}


def turns(lines):
    return [(line["event"], line["frame"]) for line in lines]


def directions(lines):
    return [line["direction"] for line in lines]


def test_it_beats_bytetrack_on_two_sequences_of_mot15(results):
    counts = Counter()
    for name in ("TUD-Campus", "TUD-Stadtmitte"):
        found = mot.read(scenes.media(f"tracks/{name}.det.txt"))
        truth = mot.read(scenes.media(f"tracks/{name}.truth.txt"))
        frames = [
            [{"class": "person", "score": score, "box": place} for _, place, score in found[frame]]
            for frame in range(max(truth) + 1)
        ]
        counts += mot.tally(
            (
                {number: place for number, place, _ in truth[line["frame"]]},
                {each["id"]: each["box"] for each in line["objects"]},
            )
            for line in results(frames, TRACK)
        )
    scores = mot.scores(counts)
    print(scores, counts["switches"], "changes of id")
    assert scores["MOTA"] > 67.6
    assert scores["IDF1"] > 72.3


def test_a_blip_and_an_unsure_object_get_no_id(results):
    frames = [[box(0.2, 0.2)]] * 2 + [[box(0.7, 0.7, score=0.3)]] * 20
    assert ids(results(frames, TRACK)) == set()


def test_a_track_outlives_a_change_of_class_a_low_score_and_a_gap(results):
    frames = drive((0, 0.1, 0.5), (100, 0.9, 0.5))
    for objects in frames[10:20]:
        objects[0]["class"] = "phone"
    for objects in frames[30:40]:
        objects[0]["score"] = 0.2
    frames[50:75] = [[]] * 25
    lines = results(frames, TRACK)
    assert ids(lines) == {1}
    assert [line["frame"] for line in lines if line["objects"]] == [*range(2, 55), *range(75, 100)]
    assert [line["frame"] for line in lines if "predicted" in str(line)] == [*range(50, 55)]
    assert lines[-1]["objects"][0]["class"] == "car"
    assert lines[-1]["objects"][0]["box"] == pytest.approx(frames[-1][0]["box"], abs=0.002)


def test_objects_that_pass_each_other_keep_their_ids(results):
    right, left = drive((0, 0.1, 0.5), (60, 0.9, 0.5)), drive((0, 0.9, 0.52), (60, 0.1, 0.52))
    lines = results(shaken(together(right, left), random.Random(1)), TRACK)
    before, after = ({o["id"]: o["box"]["x"] > 0.5 for o in lines[n]["objects"]} for n in (5, -1))
    assert after == {number: not is_right for number, is_right in before.items()}
    assert len(ids(lines)) == 2


@pytest.mark.parametrize(
    ("width", "height", "expected"),
    [(0.16, 0.48, [{1}, {2}, {1}]), (0.1, 0.13, [{1}] * 3)],
    ids=["a nearer one steps in front", "its legs are hidden"],
)
def test_a_walkers_id_goes_only_to_a_box_that_may_be_its_own(results, width, height, expected):
    def walker(frame, width=0.1, height=0.3):
        place = {"x": 0.2 + 0.005 * frame - width / 2, "y": 0.3, "width": width, "height": height}
        return [box(0, 0) | {"box": place}]

    frames = [walker(n, width, height) if 30 <= n < 60 else walker(n) for n in range(90)]
    lines = results(frames, TRACK)
    assert [ids([lines[n]]) for n in (29, 59, 89)] == expected


def test_one_object_of_two_classes_is_one_track(results):
    way = (0, 0.5, 0.1), (40, 0.5, 0.9)
    frames = together(drive(*way), drive(*way, label="truck", score=0.6, size=0.105))
    assert ids(results(frames, TRACK)) == {1}


@pytest.mark.parametrize("every", [1, 3, 12])
def test_crossings_have_their_directions_and_totals_at_any_rate_of_detection(results, every):
    down, up = drive((0, 0.2, 0.2), (100, 0.2, 0.81)), drive((30, 0.7, 0.8), (130, 0.7, 0.19))
    frames = [None if n % every else found for n, found in enumerate(together(down, up))]
    lines = results(frames, TRACK, COUNT)
    assert [line["frame"] for line in lines] == [-(-50 // every) * every, -(-80 // every) * every]
    fields = ("event", "id", "class", "direction", "forward", "back", "total")
    assert [[line[field] for field in fields] for line in lines] == [
        ["cross", 1, "car", "forward", 1, 0, 1],
        ["cross", 2, "car", "back", 1, 1, 2],
    ]


@pytest.mark.parametrize(
    ("then", "expected"),
    [(0.5, ["forward"]), (0.9, ["forward"]), (0.1, ["forward", "back"])],
    ids=["stays", "goes on", "turns back"],
)
def test_a_car_that_stops_on_the_line_counts_once(results, then, expected):
    frames = drive((0, 0.5, 0.1), (30, 0.5, 0.5), (500, 0.5, 0.5), (530, 0.5, then))
    assert directions(results(shaken(frames, random.Random(2), 0.003), TRACK, COUNT)) == expected


@pytest.mark.parametrize("step", [0.02, 0.09], ids=["appears just before it", "is fast"])
def test_a_car_counts_that_crosses_before_it_has_an_id(results, step):
    frames = [[box(0.5, 0.5 + step * (n - 0.5))] for n in range(5)]
    assert directions(results(frames, TRACK, COUNT)) == ["forward"]


def test_a_car_parked_on_the_line_neither_counts_nor_alerts_again(results):
    half_hidden = [[{**box(0, 0), "box": {"x": 0.4, "y": 0.4, "width": 0.2, "height": 0.12}}]]
    frames = shaken((PARKED * 500 + half_hidden * 50) * 12, random.Random(4), 0.01)
    assert results(frames, TRACK, COUNT) == []
    assert [line["event"] for line in results(frames, TRACK, ZONE)] == ["start", "end"]


def test_a_long_silence_ends_an_event_and_a_box_outside_starts_none(results):
    frames = PARKED * 20 + [None] * 900 + PARKED * 20 + [[]] * 30 + [[box(1.3, 0.5)]] * 20
    assert turns(results(frames, ZONE)) == [("start", 0), ("end", 19), ("start", 920), ("end", 939)]


def test_only_the_line_between_its_ends_counts(results):
    around = drive((0, 0.5, 0.2), (30, 0.9, 0.3), (60, 0.9, 0.7), (90, 0.5, 0.8), (130, 0.5, 0.2))
    assert directions(results(around, TRACK, COUNT | {"line": [[0.3, 0.5], [0.7, 0.5]]})) == [
        "back"
    ]


@pytest.mark.parametrize("seed", range(5))
def test_each_of_a_crowd_counts_once(results, seed):
    chance, cars, expected = random.Random(seed), [], Counter()
    for lane in range(6):
        start = 0
        while (start := start + chance.randrange(50, 90)) < 500:
            x, (first, last) = 0.1 + 0.16 * lane, chance.sample([0.1, 0.9], 2)
            cars.append(drive((start, x, first), (start + 40, x, last)))
            start += 40
            expected["forward" if first < last else "back"] += 1
    frames = [[car for car in found if chance.random() > 0.15] for found in together(*cars)]
    assert Counter(directions(results(shaken(frames, chance), TRACK, COUNT))) == expected


@pytest.mark.parametrize(
    ("stages", "cause"),
    [
        ([COUNT], "needs objects from an earlier track stage"),
        ([TRACK | {"objects": "cam"}], "which 'cam' is not"),
        ([TRACK, COUNT | {"line": [[0.5, 0.5], [0.5, 0.5]]}], "must differ"),
        ([TRACK, COUNT | {"line": [[0, 1], [1, 1]]}], "on the picture's edge"),
        ([TRACK, COUNT | {"line": [[0, 216], [768, 216]]}], "from 0 to 1"),
    ],
)
def test_what_cannot_count_is_refused(run, tmp_path, stages, cause):
    process = run(pipeline(boxes.source(1), boxes.write(tmp_path / "in.jsonl", []), *stages))
    assert process.wait() == 2
    assert cause in process.log()


def test_a_zone_goes_by_where_an_object_stands_and_bridges_short_gaps(results):
    frames = drive((0, 0.5, 0.105), (80, 0.5, 0.905), (160, 0.5, 0.105)) + [[]] * 30
    frames[70:85] = [[]] * 15
    lines = results(frames, ZONE | {"zones": [[[0, 0.5], [1, 0.5], [1, 1], [0, 1]]]})
    assert turns(lines) == [("start", 35), ("end", 125)]
    assert lines[0]["class"] == "car"


def test_a_box_at_the_pictures_edge_is_in_a_zone_that_reaches_it(results):
    zone = ZONE | {"zones": [[[0, 0.5], [1, 0.5], [1, 1], [0, 1]]]}
    assert turns(results([[box(0.5, 0.99)]] * 20, zone)) == [("start", 0), ("end", 19)]


def test_a_parked_car_that_the_detector_loses_alerts_again_only_when_it_leaves(results):
    leaves = drive((0, 0.5, 0.5), (30, 0.5, 0.1), size=0.2)
    frames = shaken(PARKED * 125 + [[]] * 3000 + PARKED * 125 + leaves, random.Random(3))
    assert ids(results(frames, TRACK)) == {1}
    assert turns(results(frames, TRACK, ZONE)) == [
        ("start", 2),
        ("end", 124),
        ("start", pytest.approx(3257, abs=2)),
        ("end", 3279),
    ]


@pytest.mark.parametrize("every", [1, 6])
def test_a_visitor_who_stands_where_the_last_one_did_alerts_too(results, every):
    visit = drive((0, 0.3, 0.5), (18, 0.5, 0.5), (200, 0.5, 0.5), (212, 0.3, 0.5), size=0.2)
    frames = [None if n % every else found for n, found in enumerate((visit + [[]] * 148) * 3)]
    assert [line["event"] for line in results(frames, TRACK, ZONE)] == ["start", "end"] * 3


def test_a_parked_car_hides_no_visitor(results):
    visitor = drive((2000, 0.1, 0.1), (2050, 0.9, 0.1), label="person")
    lines = results(together(PARKED * 2100, visitor), TRACK, ZONE)
    assert turns(lines) == [("start", 2), ("end", 1502), ("start", 2002), ("end", 2049)]
    assert [line["class"] for line in lines[::2]] == ["car", "person"]


@pytest.mark.parametrize(("stage", "frames"), [(COUNT, 51), (ZONE, 140)], ids=["count", "zone"])
def test_clips_are_cut_around_the_events(run, tmp_path, stage, frames):
    scene = drive((85, 0.5, 0.1), (125, 0.5, 0.501), (165, 0.5, 0.9)) + [[]] * 135
    clips = {"uri": "clips/a.mp4", "when": stage["type"]}
    objects = boxes.write(tmp_path / "in.jsonl", scene)
    assert run(pipeline(boxes.source(300), objects, TRACK, stage, out=clips)).wait() == 0
    (clip,) = (tmp_path / "clips").iterdir()
    assert 0 <= len(scenes.luma(clip, (32, 24))) - frames <= 6  # Reordered frames follow.


def test_counts_reach_mqtt_and_metrics_and_outlast_a_reload(serve, keep, tmp_path):
    broker, path = keep(Broker(tmp_path)), tmp_path / "clips/a.mp4"
    stops = [(25 * n, 0.5, 0.7 if n % 2 else 0.3) for n in range(400)]
    objects = boxes.write(tmp_path / "in.jsonl", drive(*stops, size=0.2))

    def counting(*more):
        clips = {"uri": path, "when": "count"}
        return pipeline(boxes.source(), *more, objects, TRACK, COUNT, home=broker.uri(), out=clips)

    def totals():
        return [event["total"] for event in broker.events() if event["event"] == "cross"]

    service = serve(counting())
    service.wait_until(lambda: len(totals()) >= 2 and segments(path), "two crossings")
    service.reload(main=counting({"type": "flip"}))
    goal = len(totals()) + 2
    service.wait_until(lambda: len(totals()) >= goal, "more crossings")
    assert totals()[:goal] == [*range(1, goal + 1)]
    labels = {"pipeline": "main", "stage": "count", "event": "cross"}
    assert Metrics(service).value("events_total", **labels, direction="back") >= 2
    assert service.get("/api/pipelines/main/snapshot.jpg?stage=count").code == 200

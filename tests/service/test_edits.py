"""rate, overlay, text in any script, blobs, and the sound that goes with them."""

import json
import struct
import subprocess

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont, features

import scenes
import sound
import video
from camera import Camera
from program import pattern, pipeline, segments


@pytest.fixture
def clip(tmp_path):
    video.make(tmp_path / "in.mkv", "-c:v", "libx264", "-pix_fmt", "yuv420p", frames=90)
    return tmp_path / "in.mkv"


def numbers(path):
    return [picture.number for picture in video.decode(path)]


def pixels(path):
    return np.asarray(Image.open(path)).astype(int)


@pytest.mark.parametrize(
    ("keys", "fps"),
    [({"fps": 10}, 10), ({"fps": 12.5}, 12.5), ({"fps": 75}, 75), ({"every": "0.7s"}, 1 / 0.7)],
)
def test_a_rate_shows_what_the_file_shows_at_each_time(run, tmp_path, clip, keys, fps):
    assert run(pipeline(clip, {"type": "rate", **keys}, out="out.mkv")).wait() == 0
    times = np.arange(0, 3 - 1e-6, 1 / fps)
    assert numbers(tmp_path / "out.mkv") == [int(t * video.FPS + 1e-6) for t in times]
    assert video.frame_times(tmp_path / "out.mkv") == pytest.approx(times, abs=0.001)


def test_a_speed_makes_a_time_lapse(run, tmp_path, clip):
    assert run(pipeline(clip, {"type": "rate", "speed": 9}, out="out.mkv")).wait() == 0
    assert numbers(tmp_path / "out.mkv") == list(range(0, 90, 9))
    assert video.frame_times(tmp_path / "out.mkv") == pytest.approx(np.arange(10) / 30, abs=0.001)


def test_a_slow_branch_holds_up_neither_a_mosaic_nor_clips(run, tmp_path):
    stages = [
        {"type": "rate", "fps": 0.5},
        {"type": "motion"},
        {"type": "mosaic", "input": ["cam", "motion"], "width": 320},
    ]
    clips = {"uri": "clips.mp4", "input": "cam", "when": "motion"}
    assert run(pipeline(pattern(frames=600), *stages, out="out.mkv", clips=clips)).wait() == 0
    assert len(video.frame_times(tmp_path / "out.mkv")) == 600


@pytest.mark.parametrize("after", ["nothing", "rate", "blend"])
@pytest.mark.parametrize(("every", "seconds"), [("20s", 2.2), ("1s", 2.2), ("3s", 4), ("1h", None)])
def test_a_slow_rate_ends_where_the_video_does(run, tmp_path, every, seconds, after):
    source = {"uri": str(sound.beeping_clip(tmp_path / "in.mp4", 6))}
    if seconds:
        source |= {"start": "1s", "duration": f"{seconds}s"}
    later = {
        "nothing": [],
        "rate": [{"type": "rate", "fps": 30}],
        "blend": [{"type": "rate", "fps": 30}, {"type": "blend", "input": ["cam", "rate"]}],
    }
    stages = [{"name": "slow", "type": "rate", "every": every}, *later[after]]
    assert run(pipeline(source, *stages, out="out.mp4")).wait() == 0
    probe = ["ffprobe", "-v", "error", "-show_entries", "stream=duration", "-of", "csv=p=0"]
    lengths = subprocess.check_output([*probe, tmp_path / "out.mp4"]).split()
    assert [float(length) for length in lengths] == pytest.approx([seconds or 6] * 2, abs=0.07)


def test_a_mosaic_ends_with_its_slowest_input(run, tmp_path, clip):
    stages = [{"type": "rate", "every": "1h"}, {"type": "mosaic", "input": ["cam", "rate"]}]
    stages[1]["width"] = 320
    assert run(pipeline(clip, *stages, out="out.mkv")).wait() == 0
    assert len(video.frame_times(tmp_path / "out.mkv")) == 90


@pytest.mark.parametrize("last", ["slow", "rate", "blend"])
@pytest.mark.parametrize("stated", [1.0, 3.0, 60.0])
def test_a_slow_rate_goes_by_the_frames_and_not_the_stated_length(
    run, tmp_path, clip, stated, last
):
    content = clip.read_bytes()
    at = content.index(b"\x44\x89\x88") + 3  # Matroska's duration, in milliseconds.
    clip.write_bytes(content[:at] + struct.pack(">d", 1000 * stated) + content[at + 8 :])
    stages = [
        {"name": "slow", "type": "rate", "every": "1h"},
        {"type": "rate", "fps": 30},
        {"type": "blend", "input": ["cam", "rate"]},
    ]
    outputs = {name: {"uri": f"{name}.mp4", "input": name} for name in (last, "blend")}
    assert run(pipeline(clip, *stages, **outputs)).wait() == 0
    (stream,) = video.probe(tmp_path / f"{last}.mp4", "stream=duration,nb_frames")["streams"]
    assert float(stream["duration"]) == pytest.approx(3, abs=0.002)
    assert int(stream["nb_frames"]) == (1 if last == "slow" else 90)


def test_one_file_cannot_be_read_at_two_speeds(run, tmp_path, clip):
    def beside(first):
        mosaic = {"type": "mosaic", "input": [first, "rate"], "width": 320}
        content = pipeline(
            clip, {"type": "rate", "speed": 3, "input": "cam"}, mosaic, out="out.mkv"
        )
        content["sources"][first] = {"uri": str(clip)}
        return run(content)

    process = beside("cam")
    assert process.wait() == 2
    assert "list the file as two sources" in process.log()
    assert beside("again").wait() == 0
    assert len(video.frame_times(tmp_path / "out.mkv")) == 90


def test_polygons_cannot_follow_stabilize(run):
    mask = {"type": "mask", "polygons": [[[0, 0], [1, 0], [1, 1]]]}
    process = run(pipeline(pattern(frames=3), {"type": "stabilize"}, mask))
    assert process.wait() == 2
    assert "put 'stabilize' after 'mask'" in process.log()


def test_a_seldom_picture_is_no_dead_camera_and_takes_a_new_rate_at_once(serve, camera, tmp_path):
    stages = [
        {"name": "seldom", "type": "rate", "every": "1h"},
        {"type": "mosaic", "input": ["seldom"], "width": 320, "timeout": "0.2s", "fps": 10},
    ]
    stills = {"uri": "door.jpg", "input": "seldom"}
    http = {"user": "ann", "password": "made-up", "allow_changes": True}
    service = serve(pipeline(camera.uri, *stages, stills=stills, out="out.mp4"), http=http)
    service.wait_until(lambda: service.output("out")["frames"] >= 20, "two seconds")
    assert service.change({"seldom": {"every": "0.1s"}}).code == 200
    service.wait_until(lambda: service.output("stills")["frames"] >= 3, "more pictures")
    service.stop()
    (recording,) = segments(tmp_path / "out.mp4")
    shown = numbers(recording)[5:20]
    assert shown[0] is not None
    assert shown == [shown[0]] * 15


def test_a_pipeline_of_seldom_pictures_has_snapshots(serve, camera):
    service = serve(pipeline(camera.uri, {"type": "rate", "every": "1h"}, stills="door.jpg"))
    service.pass_frames()
    assert service.picture().number is not None


def test_a_slow_camera_is_repeated(run, tmp_path):
    content = pipeline(pattern(fps=0.5, realtime=True), {"type": "rate", "fps": 10}, out="out.mkv")
    assert run(content, "--duration", "3").wait() == 0
    assert video.frame_times(tmp_path / "out.mkv") == pytest.approx(np.arange(21) / 10, abs=0.002)


def test_boxes_cannot_cross_a_rate(run):
    stages = [{"type": "blobs"}, {"type": "rate", "fps": 5}, {"type": "draw"}]
    process = run(pipeline(pattern(frames=3), *stages))
    assert process.wait() == 2
    assert "put 'rate' before 'blobs', or after 'draw'" in process.log()


@pytest.mark.parametrize("excerpt", [[], ["--start", "1.5"]], ids=["whole", "excerpt"])
@pytest.mark.parametrize("stage", ["rate", "overlay", "stabilize", "blend", "mosaic"])
def test_edits_keep_the_sound(run, tmp_path, stage, excerpt):
    Image.new("RGBA", (4, 4)).save(tmp_path / "logo.png")
    keys = {
        "rate": {"fps": 60},
        "overlay": {"file": "logo.png"},
        "stabilize": {"zoom": 1},
        "blend": {"opacity": 0},
        "mosaic": {"width": 320, "height": 240, "tiles": [[0, 0, 1, 1], [0.99, 0.99, 0.01, 0.01]]},
    }
    source = sound.beeping_clip(tmp_path / "in.mp4", 6)
    content = pipeline(source, {"type": stage, **keys[stage]}, out="out.mp4")
    if stage in ("blend", "mosaic"):
        content["sources"]["logo"] = {"uri": "logo.png"}
    process = run(content, *(["--set", "cam.start=1.5s"] if excerpt else []))
    assert process.wait() == 0
    assert "sound is not copied" not in process.log()
    sound.assert_in_step(tmp_path / "out.mp4")


def test_a_camera_keeps_its_sound_through_a_rate(keep, run, tmp_path):
    camera = keep(Camera(has_audio=True))
    content = pipeline(
        {"uri": camera.uri, "audio": True}, {"type": "rate", "fps": 10}, out="out.mp4"
    )
    assert run(content, "--duration", "4").wait() == 0
    assert sound.tracks(tmp_path / "out.mp4") == ["h264", "aac"]
    assert len(sound.beep_times(tmp_path / "out.mp4")) >= 2
    steps = np.diff(numbers(tmp_path / "out.mp4"))
    assert np.median(steps) == 3


def test_the_service_keeps_pictures_under_limits_and_records_a_time_lapse(serve, camera, tmp_path):
    stages = [
        {"name": "seldom", "type": "rate", "every": "1s"},
        {"name": "lapse", "type": "rate", "speed": 75, "input": "cam"},
    ]
    stills = {"uri": "stills/door.jpg", "input": "seldom", "max_age": "3s"}
    service = serve(pipeline(camera.uri, *stages, stills=stills, lapse="lapse.mp4"))
    service.wait_until(lambda: service.output("lapse")["frames"] >= 4, "four frames")
    status = service.output("stills")
    service.stop()
    files = segments(tmp_path / "stills/door.jpg")
    assert status["files_deleted"] >= 1
    assert 2 <= len(files) <= 5
    assert {Image.open(file).size for file in files} == {(320, 240)}
    (lapse,) = segments(tmp_path / "lapse.mp4")
    steps = np.diff(numbers(lapse)) % video.CLIP_FRAMES
    assert np.median(steps) == pytest.approx(75, abs=8)
    assert np.diff(video.frame_times(lapse)) == pytest.approx(1 / 30, abs=0.002)


@pytest.mark.parametrize("form", ["rgba", "nv12"])
def test_a_logo_keeps_its_shape_and_its_alpha(run, tmp_path, device, form):
    logo = Image.new("RGBA", (200, 200), (0, 255, 0, 0))  # The green must not show.
    ImageDraw.Draw(logo).ellipse((10, 10, 190, 190), (220, 40, 40, 200))
    logo.save(tmp_path / "logo.png")
    under = Image.new("RGBA", (320, 180), (40, 40, 200, 255))
    under.convert("RGB").save(tmp_path / "in.png")
    stage = {"type": "overlay", "file": "logo.png", "x": 1, "y": 0.2, "width": 0.25}
    content = pipeline("in.png", {"type": "convert", "format": form}, stage, out="out.png")
    assert run(content, device=device).wait() == 0
    under.alpha_composite(logo.resize((80, 80), Image.BOX), (240, 36))
    expected, result = np.asarray(under.convert("RGB")), pixels(tmp_path / "out.png")
    assert abs(result - expected).mean() < (0.1 if form == "rgba" else 1.5)
    assert result[..., 1].max() < (45 if form == "rgba" else 70)


@pytest.mark.parametrize(
    ("name", "cause"), [("none.png", "No such file"), ("pipeline.yaml", "not a picture")]
)
def test_a_bad_logo_is_named(run, name, cause):
    process = run(pipeline(pattern(frames=1), {"type": "overlay", "file": name}))
    assert process.wait() == 2
    assert name in process.log()
    assert cause in process.log()


def ink_of(picture):
    rows, columns = np.nonzero(picture > 127)
    return picture[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]


@pytest.mark.parametrize("label", ["Straße 20°C", "Привет", "שלום", "مرحبا", "<b>a&amp;</b>"])
def test_text_is_what_another_typesetter_makes_of_it(run, tmp_path, label):
    if not features.check("raqm"):
        pytest.skip("Pillow cannot shape text here")
    Image.new("L", (900, 100)).save(tmp_path / "in.png")
    stage = {"type": "text", "label": label, "size": 1}
    assert run(pipeline("in.png", stage, out="out.png")).wait() == 0
    reference = Image.new("L", (900, 150))
    ImageDraw.Draw(reference).text((20, 20), label, 255, ImageFont.truetype("DejaVuSans.ttf", 72))
    ours, theirs = ink_of(pixels(tmp_path / "out.png")), ink_of(np.asarray(reference))
    assert ours.shape == pytest.approx(theirs.shape, abs=4)
    theirs = np.asarray(Image.fromarray(theirs).resize(ours.shape[::-1]))
    assert np.corrcoef(ours.flat, theirs.flat)[0, 1] > 0.8


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"label": "a\U00013000"}, "no installed font has '\U00013000'"),
        ({"label": "a", "font": "Nonesuch"}, "no font 'Nonesuch'"),
    ],
)
def test_what_no_font_can_show_is_refused(run, keys, cause):
    listed = subprocess.run(["fc-list", ":charset=13000"], capture_output=True, check=False).stdout
    if listed:
        pytest.skip("this machine has hieroglyphs")
    process = run(pipeline(pattern(frames=1), {"type": "text", **keys}))
    assert process.wait() == 2
    assert cause in process.log()


def test_draw_shows_any_class_however_many_have_come_before(run, tmp_path, device):
    names = ["Дверь", *(f"{n} {'long name ' * 8}" for n in range(60)), "Дверь", "Ящик"]
    box = {"x": 0.1, "y": 0.5, "width": 0.3, "height": 0.3}
    lines = [
        {"frame": n, "objects": [{"class": c, "score": 1, "box": box}]} for n, c in enumerate(names)
    ]
    (tmp_path / "seen.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    stages = [{"type": "objects", "file": "seen.jsonl"}, {"type": "draw", "size": 0.2}]
    Image.new("RGB", (320, 240)).save(tmp_path / "in00.png")
    for n in range(1, len(names)):
        (tmp_path / f"in{n:02}.png").hardlink_to(tmp_path / "in00.png")
    assert run(pipeline("in%02d.png", *stages, out="out%02d.png"), device=device).wait() == 0
    first, *_, again, other = (pixels(path) for path in sorted(tmp_path.glob("out*.png")))
    assert np.array_equal(first, again)
    assert not np.array_equal(first.any(-1), other.any(-1))


def test_blobs_are_measured_and_counted(run, tmp_path, device):
    for n, y in enumerate(range(10, 170, 8)):
        frame = Image.new("L", (320, 240), 30)
        for box in (40, y, 79, y + 59), (200, 20, 219, 29), (300, 200, 301, 201):
            ImageDraw.Draw(frame).rectangle(box, 90)
        frame.save(tmp_path / f"{n:02}.png")
    stages = [{"type": "threshold", "value": 60}, {"type": "blobs"}, {"type": "track"}]
    stages.append({"type": "count", "line": [[0, 0.5], [1, 0.5]]})
    found = {"uri": "blobs.jsonl", "input": "blobs"}
    assert (
        run(pipeline("%02d.png", *stages, found=found, out="count.jsonl"), device=device).wait()
        == 0
    )
    large, small = scenes.lines(tmp_path / "blobs.jsonl")[0]["objects"]
    assert (large["class"], large["area"]) == ("blob", 40 * 60 / (320 * 240))
    assert large["center"] == pytest.approx({"x": 60 / 320, "y": 40 / 240}, abs=1e-4)
    assert small["box"] == pytest.approx(
        {"x": 0.625, "y": 1 / 12, "width": 0.0625, "height": 1 / 24}, abs=1e-4
    )
    assert [(e["class"], e["direction"]) for e in scenes.lines(tmp_path / "count.jsonl")] == [
        ("blob", "forward")
    ]

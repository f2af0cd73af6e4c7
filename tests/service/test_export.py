"""`edgepipe export`, on files that FFmpeg has made under a recording's names, and on real ones."""

import datetime
import shutil
from pathlib import Path

import pytest

import video
from program import pipeline, segments

NOON = datetime.datetime(2026, 7, 1, 12, tzinfo=datetime.timezone.utc)
BERLIN = {"TZ": "CET-1CEST,M3.5.0,M10.5.0/3"}
FPS = video.FPS


def at(seconds):
    return (NOON + datetime.timedelta(seconds=seconds)).isoformat()


@pytest.fixture
def record(tmp_path):
    """Makes a file that starts so long after noon, with a keyframe each second."""

    def make(start, seconds=4, ending=".mp4", codec="h264", reorders=False, **options):
        name = f"door_{NOON + datetime.timedelta(seconds=start):%Y-%m-%d_%H-%M-%S}Z{ending}"
        encoder = [
            *video.encoder_options(codec),
            "-g",
            str(FPS),
            "-vf",
            f"scale=160:120,hue=b={start % 7 / 9}",
        ]
        if reorders:
            encoder += ["-x264-params", "bframes=3:b-adapt=0:b-pyramid=normal"]
        if "size" in options:
            encoder += ["-vf", "scale={}:{}:flags=neighbor".format(*options["size"])]
        video.make(tmp_path / name, *encoder, frames=seconds * FPS)
        return tmp_path / name

    return make


@pytest.fixture
def export(edgepipe):
    def start(begin, end, output="out.mp4", recording="door.mp4", *more):
        times = [at(time) if isinstance(time, int | float) else time for time in (begin, end)]
        arguments = recording, "--from", times[0], "--to", times[1], "-o", output, *more
        process = edgepipe("export", *arguments, environment=BERLIN)
        return process.wait(), process.log()

    return start


@pytest.mark.parametrize("result", [".mp4", ".mkv", ".ts"])
@pytest.mark.parametrize("ending", [".mp4", ".mkv", ".ts"])
@pytest.mark.parametrize("options", [{}, {"codec": "h265"}, {"reorders": True}], ids=str)
def test_the_frames_are_the_recordings_own(record, export, tmp_path, ending, result, options):
    files = [record(start, ending=ending, **options) for start in (0, 4, 8, 12)]
    recorded = [checksum for file in files for checksum in video.checksums(file)]
    status, log = export(2.5, 10.2, f"out{result}", f"door{ending}")
    assert status == 0, log
    assert "from 2026-07-01T14:00:02+02:00" in log
    given = video.checksums(tmp_path / f"out{result}")
    assert 8.2 * FPS <= len(given) <= 8.2 * FPS + 4
    assert given == recorded[2 * FPS :][: len(given)]
    times = video.frame_times(tmp_path / f"out{result}")
    assert [time - times[0] for time in times] == pytest.approx(
        [frame / FPS for frame in range(len(given))], abs=0.003
    )


def test_a_time_may_be_copied_from_a_files_name(record, export, tmp_path):
    recorded = video.checksums(record(0))
    assert export("2026-07-01_12-00-01Z", 3)[0] == 0
    assert video.checksums(tmp_path / "out.mp4") == recorded[FPS : 3 * FPS]


def test_a_long_file_is_entered_at_the_right_keyframe(record, export, tmp_path):
    recorded = video.checksums(record(0, seconds=50))
    assert export(47, 49)[0] == 0
    assert video.checksums(tmp_path / "out.mp4") == recorded[47 * FPS : 49 * FPS]


def test_gaps_are_named_and_closed(record, export, tmp_path):
    record(0), record(10)
    record(20).write_bytes(b"no video")
    status, log = export(-60, 30)
    assert status == 1
    assert "door_2026-07-01_12-00-20Z.mp4': " in log
    assert [line.split("footage ")[1] for line in log.splitlines() if "gap" in line] == [
        f"from 2026-07-01T{begin}+02:00 to 2026-07-01T{end}+02:00; "
        f"that gap is at {place} in the result"
        for begin, end, place in (
            ("13:59:00", "14:00:00", "0:00:00"),
            ("14:00:04", "14:00:10", "0:00:04"),
            ("14:00:14", "14:00:30", "0:00:08"),
        )
    ]
    assert video.frame_times(tmp_path / "out.mp4")[-1] == pytest.approx(8 - 1 / FPS, abs=0.003)


def test_of_clips_that_overlap_little_is_shown_twice_and_nothing_is_lost(record, export, tmp_path):
    first, _, last = (video.checksums(record(*each)) for each in ((0, 8), (2, 1), (3, 9)))
    status, log = export(4, 11)
    assert status == 0
    assert video.checksums(tmp_path / "out.mp4") == first[4 * FPS :] + last[4 * FPS : 8 * FPS]
    assert "error" not in log


def test_short_gaps_that_add_up_are_reported(record, export):
    for start in range(0, 25, 5):
        record(start)
    status, log = export(0, 24)
    assert status == 1
    assert "about 4 s are missing in short gaps" in log


def test_a_file_that_is_cut_short_is_named(record, export):
    cut, _ = record(0, ending=".mkv"), record(4, ending=".mkv")
    cut.write_bytes(cut.read_bytes()[:-400])
    status, log = export(0, 8, "out.mp4", "door.mkv")
    assert status == 1
    assert "12-00-00Z.mkv' is damaged or cut short" in log


def test_it_ends_on_time_where_frames_come_sooner_than_they_say(export, tmp_path):
    faster = ["-bsf:v", "setts=pts=PTS*4/5:dts=DTS*4/5", "-g", str(FPS)]
    video.make(
        tmp_path / "door_2026-07-01_12-00-00Z.mkv",
        *video.encoder_options(),
        *faster,
        frames=5 * FPS,
    )
    assert export(0, 2, "out.mp4", "door.mkv")[0] == 0
    assert len(video.checksums(tmp_path / "out.mp4")) == pytest.approx(2.5 * FPS, abs=1)


def test_a_time_without_footage_gives_no_file(record, export, tmp_path):
    record(0), record(600)
    status, log = export(4, 60)
    assert status == 1
    assert "footage begins at 2026-07-01T14:00:00+02:00 and 2026-07-01T14:10:00+02:00" in log
    assert not (tmp_path / "out.mp4").exists()


def test_a_change_of_size_or_codec_is_encoded_anew(record, export, tmp_path):
    record(0, size=(160, 120)), record(4, size=(320, 240), codec="h265")
    status, log = export(1, 7)
    assert status == 0, log
    assert set(video.frame_sizes(tmp_path / "out.mp4")) == {(320, 240)}
    numbers = [picture.number for picture in video.decode(tmp_path / "out.mp4")]
    assert numbers == [*range(FPS, 4 * FPS), *range(3 * FPS)]


@pytest.mark.parametrize(
    "begin",
    [
        "2026-07-01T14:00:01",
        "2026-07-01 14:00:01,000",
        "2026-07-01t12:00:01z",
        "2026-07-01T06:30:01-05:30",
    ],
)
def test_a_time_is_local_unless_it_has_a_zone(record, export, tmp_path, begin):
    recorded = video.checksums(record(0))
    assert export(begin, 2)[0] == 0
    assert video.checksums(tmp_path / "out.mp4") == recorded[FPS : 2 * FPS]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("2026-10-25T02:30", 9), "write 2026-10-25T02:30:00+02:00 or 2026-10-25T02:30:00+01:00"),
        (("2026-03-29T02:30", 9), "the clocks went forward"),
        (("2026-02-30T12:00", 9), "not in the calendar"),
        (("14:05", 9), "write it as 2026-12-25T14:05"),
        ((3, 3), "later than --from"),
        ((0, 25 * 3600 + 1), "at most 25 hours"),
        ((0, 3, "out.avi"), "must be a .mp4, .mkv or .ts"),
        ((0, 3, "door_2026-07-01_12-00-00Z.mp4", "door.mp4", "--overwrite"), "recording's own"),
        ((0, 3, "out.mp4", "yard.mp4"), "'yard.mp4' names no recording; give door.mp4\n"),
        ((0, 3, "out.mp4", "."), "names no recording; give ./door.mp4\n"),
        ((0, 3, "out.mp4", "door_2026-07-01_12-00-00Z.mp4"), "no recording; give door.mp4\n"),
        ((0, 3, "out.mp4", "door.mp4", "14:05"), "put quotes around one that has spaces"),
        ((0, 3, "out.mp4", "none/door.mp4"), "No such file"),
    ],
)
def test_what_cannot_be_meant_is_refused(record, export, arguments, cause):
    record(0)
    status, log = export(*arguments)
    assert status == 2
    assert cause in log


def test_a_result_is_replaced_only_when_asked(record, export, tmp_path):
    record(0)
    (tmp_path / "out.mp4").write_text("kept")
    assert export(0, 2)[0] == 2
    assert (tmp_path / "out.mp4").read_text() == "kept"
    assert export(0, 2, "out.mp4", "door.mp4", "--overwrite")[0] == 0


@pytest.mark.parametrize("ending", [".mp4", ".mkv"])
@pytest.mark.parametrize("pair", ["camera", "reordered"])
def test_the_first_releases_recordings_are_read_whole(export, tmp_path, pair, ending):
    folder = Path(__file__).parents[1] / "data/recorded-on-1.20"
    shutil.copy(folder / f"{pair}{ending}", tmp_path / f"door_2026-07-01_12-00-00Z{ending}")
    assert "damaged" not in export(0, 600, "out.mp4", f"door{ending}")[1]
    assert video.checksums(tmp_path / "out.mp4") == video.checksums(folder / f"{pair}.mkv")


@pytest.mark.parametrize("ending", [".mp4", ".mkv", ".ts"])
def test_a_running_recording_is_exported(serve, camera, export, tmp_path, ending):
    path = tmp_path / f"door{ending}"
    service = serve(pipeline(camera.uri, door={"uri": path, "segment": "2s"}))
    service.wait_until(lambda: len(segments(path)) >= 4, "four files")
    first, *_, last = (
        datetime.datetime.strptime(file.stem, "door_%Y-%m-%d_%H-%M-%S%z") for file in segments(path)
    )
    status, log = export(
        first.isoformat(), (last + datetime.timedelta(seconds=60)).isoformat(), "out.mp4", path
    )
    assert status == 1
    assert "damaged" not in log
    recorded = [checksum for file in segments(path)[:3] for checksum in video.checksums(file)]
    assert video.checksums(tmp_path / "out.mp4")[: len(recorded)] == recorded

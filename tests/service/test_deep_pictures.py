"""16-bit gray, Bayer, 10-bit video and HDR, through the whole program."""

import subprocess
import uuid

import numpy as np
import pytest
from PIL import Image

import video
from edgepipe_shm import Reader
from program import pipeline
from support import PATIENCE, sample

RAMP = np.linspace(29315, 30914, 160 * 120).round().astype("<u2").reshape(120, 160)
LEFT = [[[0, 0], [0.5, 0], [0.5, 1], [0, 1]]]


def ffmpeg(*arguments, data=None):
    command = ["ffmpeg", "-v", "error", "-y", *arguments]
    return subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout


def save(samples, path, *options):
    """Of one picture or several, in 16-bit gray."""
    size = f"{samples.shape[-1]}x{samples.shape[-2]}"
    raw = ["-f", "rawvideo", "-pix_fmt", "gray16le", "-s", size, "-i", "-"]
    ffmpeg(*raw, *options, path, data=samples.astype("<u2").tobytes())
    return path


def pixels(path):
    return np.asarray(Image.open(path)).astype(int)


@pytest.fixture
def picture(run, tmp_path, device):
    """Gives the pixels of a PNG that is made of a source, and the log."""

    def make(source, *stages):
        process = run(pipeline(source, *stages, out="out.png"), "--overwrite", device=device)
        assert process.wait() == 0
        return pixels(tmp_path / "out.png"), process.log()

    return make


@pytest.mark.parametrize("kind", ["png", "tiff", "mkv", "y4m", "gst"])
def test_untouched_gray_keeps_its_values(picture, tmp_path, kind):
    options = {"mkv": ["-c:v", "ffv1"], "y4m": ["-strict", "-1"]}.get(kind, [])
    source = save(RAMP, tmp_path / f"in.{kind.replace('gst', 'png')}", *options)
    result, log = picture(f"gst://filesrc location={source} ! pngdec" if kind == "gst" else source)
    assert np.array_equal(result, RAMP)
    assert "cut to 8" not in log


def test_the_thermal_sample_gives_its_right_results(picture):
    thermal = sample("odd/thermal-16bit.png")
    assert np.array_equal(picture(thermal)[0], pixels(thermal))
    for stages in [{"type": "window"}], [{"type": "grayscale"}]:
        assert set(picture(thermal, *stages)[0].flat) == set(range(256))


def test_a_ring_gets_the_values_and_the_way_back_through_a_letterbox(run, tmp_path):
    names = [f"test-{uuid.uuid4().hex}" for _ in range(2)]
    source = {"uri": save(RAMP, tmp_path / "in.png"), "loop": True}
    stages = [
        {"type": "crop", "x": 40, "y": 20, "width": 80, "height": 40},
        {"type": "resize", "width": 320, "height": 320, "fit": "letterbox"},
    ]
    raw = {"uri": f"shm://{names[0]}", "format": "gray16", "input": "cam"}
    run(pipeline(source, *stages, raw=raw, boxed=f"shm://{names[1]}"))
    whole, boxed = (Reader(name).read(PATIENCE) for name in names)
    assert np.array_equal(whole.pixels, RAMP)
    assert whole.source == (0, 0, 160, 120)
    assert boxed.to_source(0, 80) == pytest.approx((40 / 160, 20 / 120))
    assert boxed.to_source(320, 240) == pytest.approx((120 / 160, 60 / 120))


def test_privacy_keeps_the_other_values_and_does_not_count_in_the_window(picture, tmp_path):
    source = {"uri": save(RAMP, tmp_path / "in.png"), "privacy": LEFT}
    assert np.array_equal(picture(source)[0], RAMP * (np.arange(160) >= 80))
    assert len(set(picture(source, {"type": "window"})[0][:, 80:].flat)) > 128


def test_an_inserted_window_does_not_flicker(run, tmp_path):
    frames = np.repeat(RAMP[None], 20, 0)
    frames[10, :20, :20] = 33000  # Something hot, for one frame.
    source = save(frames, tmp_path / "in.mkv", "-c:v", "ffv1")
    assert run(pipeline(source, out="%02d.jpg")).wait() == 0
    levels = [pixels(path)[60].mean() for path in sorted(tmp_path.glob("*.jpg"))]
    assert levels[0] == pytest.approx(128, abs=4)
    assert abs(np.diff(levels)).max() < 10  # Its own window would take 72 away.


def test_a_declared_depth_sets_white_and_clips_above_it(picture, tmp_path):
    for value, level in (2048, 128), (4095, 255), (4096, 255), (65535, 255):
        flat = save(np.full((19, 35), value), tmp_path / "in.png")
        result, log = picture({"uri": flat, "bayer": "rggb", "bits": 12})
        assert set(result.flat) == {level}
        assert ("which 12 bits cannot hold" in log) == (value > 4095)


def test_both_alignments_give_one_picture_and_a_wrong_one_warns(picture, tmp_path):
    ramp = np.linspace(0, 1023, 64 * 48).round().astype(int).reshape(48, 64)
    files = {
        "low": save(ramp, tmp_path / "low.png"),
        "high": save(ramp << 6, tmp_path / "high.png"),
    }
    for stored, file in files.items():
        for declared in files:
            result, log = picture({"uri": file, "bits": 10, "alignment": declared})
            assert np.array_equal(result, ramp) == (declared == stored)
            assert (f"set 'alignment: {stored}'" in log) == (declared != stored)
    assert "set 'bits'" in picture({"uri": files["low"], "bayer": "rggb"})[1]
    darker = picture({"uri": files["low"], "black_level": 64})[0]
    assert np.array_equal(darker, np.maximum(ramp - 64, 0))


@pytest.mark.parametrize("pattern", ["rggb", "bggr", "grbg", "gbrg"])
def test_gstreamers_mosaics_keep_their_colour(picture, pattern):
    source = "gst://videotestsrc num-buffers=1 pattern=solid-color foreground-color=0xffc86432"
    result, _ = picture(f"{source} ! video/x-bayer,format={pattern},width=34,height=18")
    assert result.shape == (18, 34, 3)
    assert (result == [200, 100, 50]).all()


def test_a_sensors_keys_are_refused_for_colour(run):
    assert "are for a sensor's own" in run(pipeline({"uri": "test://", "bits": 10})).failure()


@pytest.mark.parametrize(
    ("form", "options"), [("mkv", ["-c:v", "ffv1"]), ("y4m", ["-strict", "-1"])]
)
def test_ten_bits_are_rounded_to_eight(run, tmp_path, device, form, options):
    samples = np.random.default_rng(10).integers(64, 941, 64 * 48 * 3 // 2).astype("<u2")
    raw = ["-f", "rawvideo", "-pix_fmt", "yuv420p10le", "-s", "64x48", "-i", "-"]
    ffmpeg(*raw, *options, tmp_path / f"in.{form}", data=samples.tobytes())
    process = run(pipeline(f"in.{form}", out="out.y4m"), device=device)
    assert process.wait() == 0
    result = np.frombuffer(ffmpeg("-i", tmp_path / "out.y4m", "-f", "rawvideo", "-"), np.uint8)
    assert np.array_equal(result, (samples + 2) // 4)


def in_lab(rgb):
    to_xyz = np.array(
        [[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]]
    )
    xyz = (rgb / 255) ** 2.4 @ to_xyz.T / to_xyz.sum(1)
    x, y, z = np.moveaxis(np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116), -1, 0)
    return np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)], -1)


@pytest.mark.parametrize("white_nits", [203, 100])
@pytest.mark.parametrize("curve", ["smpte2084", "arib-std-b67"])
def test_a_photo_in_hdr_comes_back_as_near_as_by_ffmpeg(
    picture, tmp_path, capsys, curve, white_nits
):
    photo, carried = sample("images/rubberwhale1.png"), tmp_path / "hdr.mkv"
    into = f"zscale=pin=709:tin=709:p=2020:t={curve}:m=2020_ncl:r=tv:npl={white_nits}:agamma=0"
    ffmpeg("-i", photo, "-vf", f"format=gbrp,{into},format=yuv420p10le", "-c:v", "ffv1", carried)
    back = "zscale=t=linear:npl=100,format=gbrpf32le,zscale=p=bt709,tonemap=hable:desat=0"
    ffmpeg("-i", carried, "-vf", f"{back},zscale=t=bt709,format=gbrp", tmp_path / "peer.png")
    ours, peers = (
        np.linalg.norm(in_lab(result) - in_lab(pixels(photo)), axis=-1).mean()
        for result in (picture(carried)[0], pixels(tmp_path / "peer.png"))
    )
    with capsys.disabled():
        print(f"\n{curve} at {white_nits} nits: off by {ours:.1f}; FFmpeg by {peers:.1f}")
    assert ours <= (min(peers, 4) if white_nits == 203 else peers)


@pytest.mark.parametrize(("keys", "curve"), [({}, "bt709"), ({"tone_map": False}, "arib-std-b67")])
def test_a_phones_clip_is_tagged_as_what_it_has_become(run, tmp_path, keys, curve):
    source = {"uri": sample("formats/hlg10-color-test.mp4"), **keys}
    assert run(pipeline(source, out="out.mp4")).wait() == 0
    tags = video.probe(tmp_path / "out.mp4", "stream=color_transfer,color_primaries")["streams"][0]
    assert tags == {"color_transfer": curve, "color_primaries": "bt2020" if keys else "bt709"}


def test_an_hdr_photo_is_tone_mapped_as_its_video_is(picture, tmp_path):
    scene = ["-f", "lavfi", "-i", "color=0xb06040:s=64x64", "-frames:v", "1"]
    into = "format=gbrp,zscale=pin=bt709:tin=bt709:p=bt2020:t=smpte2084:m=bt2020nc:r=tv:npl=203"
    try:
        ffmpeg(*scene, "-vf", f"{into},format=yuv420p10le", tmp_path / "in.avif")
    except subprocess.CalledProcessError:
        pytest.skip("this FFmpeg writes no AVIF")
    assert picture(tmp_path / "in.avif")[0][32, 32] == pytest.approx([0xB0, 0x60, 0x40], abs=4)

"""`stabilize` on generated shake. Jitter is measured in another way: by phase correlation."""

import itertools
import subprocess

import numpy as np
import pytest
from scipy import ndimage

from program import pipeline
from support import sample

WIDTH, HEIGHT, FRAMES, FPS = 640, 360, 90, 30
PAN = 1.5  # Pixels a frame.


def landscape(seed, size=(700, 1100)):
    chance = np.random.default_rng(seed)
    layers = [ndimage.gaussian_filter(chance.normal(size=size), s) * s for s in (1.5, 4, 12)]
    return np.clip(128 + 75 * sum(layers), 16, 235)


def film(path, *, shake=4.0, passing=False, cut_at=None):
    """A slow pan, with shake in place and angle, noise and flickering light."""
    chance = np.random.default_rng(25)
    scenes, thing = (landscape(1), landscape(2)), landscape(3, (200, 220))
    middle = np.array([HEIGHT - 1, WIDTH - 1]) / 2
    with path.open("wb") as file:
        file.write(f"YUV4MPEG2 W{WIDTH} H{HEIGHT} F{FPS}:1 C420jpeg\n".encode())
        for n in range(FRAMES):
            scene = scenes[cut_at is not None and n >= cut_at].copy()
            if passing:
                scene[250:450, 4 * n + 220 : 4 * n + 440] = thing
            angle = chance.normal() * shake / 1500
            turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
            centre = np.array([350, 450 + PAN * n]) + chance.uniform(-1, 1, 2) * shake * 1.7
            luma = ndimage.affine_transform(
                scene, turn, centre - turn @ middle, (HEIGHT, WIDTH), order=1
            )
            luma += chance.normal(size=luma.shape) * 2 + chance.normal() * 2
            file.write(b"FRAME\n" + luma.round().astype(np.uint8).tobytes())
            file.write(bytes([128]) * (WIDTH * HEIGHT // 2))
    return path


def lumas(path):
    command = ["ffmpeg", "-v", "error", "-i", path, "-vf", "extractplanes=y", "-f", "rawvideo", "-"]
    pixels = subprocess.run(command, capture_output=True, check=True).stdout
    return np.frombuffer(pixels, np.uint8).reshape(-1, HEIGHT, WIDTH)


def steps(frames):
    """How far they move from each to the next, as (y, x)."""
    shape = frames.shape[1:]
    window = np.outer(*map(np.hanning, shape))
    spectra = [np.fft.fft2((frame - frame.mean()) * window) for frame in frames]
    ys, xs = np.meshgrid(*map(np.fft.fftfreq, shape), indexing="ij")
    low = np.hypot(ys, xs) < 0.12
    found = []
    for before, after in itertools.pairwise(spectra):
        cross = after * before.conj()
        peak = np.unravel_index(
            np.fft.ifft2(cross / (abs(cross) + 1e-9) * low).real.argmax(), shape
        )
        whole = (np.array(peak) + np.array(shape) // 2) % shape - np.array(shape) // 2
        rest = (cross * np.exp(2j * np.pi * (ys * whole[0] + xs * whole[1])))[low]
        slopes = -2 * np.pi * np.stack([ys[low], xs[low]], 1) * np.sqrt(abs(rest))[:, None]
        found.append(
            whole + np.linalg.lstsq(slopes, np.angle(rest) * np.sqrt(abs(rest)), rcond=None)[0]
        )
    return np.array(found)


def jitter(path):
    """The RMS of the change in speed, in both upper corners, so that turning counts."""
    frames = lumas(path)
    corners = frames[:, 10:74, 30:158], frames[:, 10:74, -158:-30]
    return np.sqrt(np.mean([np.diff(steps(corner), axis=0) ** 2 for corner in corners]))


@pytest.fixture
def stabilized(run, tmp_path, device):
    def make(source, **keys):
        result = tmp_path / "steady.y4m"
        content = pipeline(source, {"type": "stabilize", **keys}, out=result)
        process = run(content, "--overwrite", device=device)
        assert process.wait() == 0
        assert "warning" not in process.log()
        return result

    return make


def test_it_leaves_no_more_jitter_than_vid_stab_and_follows_the_pan(stabilized, tmp_path, capsys):
    shaky = film(tmp_path / "shaky.y4m")
    for options in (["vidstabdetect", "-f", "null", "-"], ["vidstabtransform", "peer.y4m"]):
        subprocess.run(
            ["ffmpeg", "-v", "error", "-i", shaky, "-vf", *options], cwd=tmp_path, check=True
        )
    result = stabilized(shaky)
    before, ours, peers = map(jitter, (shaky, result, tmp_path / "peer.y4m"))
    with capsys.disabled():
        print(f"\njitter in pixels: {before:.2f} before, {ours:.3f} after, {peers:.3f} by vid.stab")
    assert ours <= min(peers, before / 20)
    frames = lumas(result)
    assert len(frames) == FRAMES
    assert steps(frames).mean(0) == pytest.approx([0, -1.1 * PAN], abs=0.15)
    assert (frames[:, [0, -1]].mean(), frames[:, :, [0, -1]].mean()) == pytest.approx(
        (128, 128), abs=15
    )


def test_a_passing_thing_does_not_pull_it_along(stabilized, tmp_path):
    result = stabilized(film(tmp_path / "shaky.y4m", passing=True))
    assert jitter(result) < 0.3
    assert steps(lumas(result)[:, :64]).mean(0) == pytest.approx([0, -1.1 * PAN], abs=0.15)


def test_cars_on_a_bare_road_do_not_move_a_fixed_camera(stabilized, tmp_path):
    road = tmp_path / "road.y4m"
    scene = sample("scenes/car-detection.mp4")
    subprocess.run(
        ["ffmpeg", "-v", "error", "-i", scene, "-s", f"{WIDTH}x{HEIGHT}", road], check=True
    )
    # A shift of two pixels would leave a black line at an edge.
    frames = lumas(stabilized(road, zoom=1))
    assert min(frames[:, [1, -2]].mean(2).min(), frames[:, :, [1, -2]].mean(1).min()) > 30


def test_a_steady_pan_with_a_cut_is_left_as_it_is(stabilized, tmp_path):
    steady = film(tmp_path / "pan.y4m", shake=0, cut_at=40)
    difference = lumas(stabilized(steady, zoom=1)).astype(float) - lumas(steady)
    assert abs(difference[:, 2:-2, 2:-2]).mean((1, 2)).max() < 1


def test_privacy_stays_on_what_it_hides(stabilized, tmp_path):
    shaky = film(tmp_path / "shaky.y4m")
    marked = tmp_path / "marked.y4m"
    box = "drawbox=x=256:y=144:w=128:h=72:color=white:t=fill"
    subprocess.run(["ffmpeg", "-v", "error", "-i", shaky, "-vf", box, marked], check=True)
    privacy = [[[0.4, 0.4], [0.6, 0.4], [0.6, 0.6], [0.4, 0.6]]]
    results = [lumas(stabilized({"uri": each, "privacy": privacy})) for each in (shaky, marked)]
    assert np.array_equal(*results)


def test_a_camera_goes_through_it_and_through_a_reload(serve, camera):
    service = serve(pipeline(camera.uri, {"type": "stabilize", "lookahead": "0.2s"}))
    service.wait_until(lambda: service.output("none")["frames"] > 30, "frames")
    service.reload(main=pipeline(camera.uri, {"type": "stabilize", "zoom": 1.3}))
    goal = service.output("none")["frames"] + 30
    service.wait_until(lambda: service.output("none")["frames"] > goal, "more frames")
    assert service.get("/api/pipelines/main/snapshot.jpg").code == 200

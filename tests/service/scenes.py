"""Video in which something moves at known times."""

import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

import video

FPS = 25
DOCS = Path(__file__).parents[2] / "docs"


def make(path, seconds, *moves):
    """Writes a gray scene that a white square crosses in each (from, to) of seconds."""
    frames = np.full((round(seconds * FPS), 120, 160), 90, np.uint8)
    for start, end in moves:
        for step, frame in enumerate(frames[round(start * FPS) : round(end * FPS)]):
            left = 4 * step % 136
            frame[20:44, left : left + 24] = 230
    source = ["-f", "rawvideo", "-pix_fmt", "gray", "-s", "160x120", "-r", str(FPS), "-i", "-"]
    command = [*video.FFMPEG, *source, "-pix_fmt", "yuv420p", "-qp", "0", path]
    subprocess.run(command, input=frames.tobytes(), check=True)
    return path


def plain(path, level, frames, size=(160, 120)):
    """Writes a Y4M file of one gray."""
    header = f"YUV4MPEG2 W{size[0]} H{size[1]} F{FPS}:1 Ip Cmono XCOLORRANGE=FULL\n"
    path.write_bytes(header.encode() + (b"FRAME\n" + bytes([level]) * size[0] * size[1]) * frames)
    return path


def luma(path, size=(160, 120)):
    command = [*video.FFMPEG, "-i", path, "-vsync", "0", "-pix_fmt", "gray", "-f", "rawvideo", "-"]
    pixels = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    return np.frombuffer(pixels, np.uint8).reshape(-1, size[1], size[0])


def media(name):
    return Path(os.environ.get("EDGEPIPE_MEDIA_DIR") or pytest.skip("needs real media")) / name


def lines(path):
    text = path.read_text() if path.exists() else ""
    return [json.loads(line) for line in text.split("\n")[:-1]]


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)

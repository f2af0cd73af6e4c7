"""The stages and parameters that stages.py times."""

import random
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Keys = dict[str, Any]

POLYGON = [[0.1, 0.05], [0.9, 0.3], [0.5, 0.6], [0.3, 1]]
QUAD = [[0.2, 0.3], [0.75, 0.25], [1, 1], [0, 0.9]]
ALSO_IN_RGBA = (
    "blend",
    "convolve 5 whole",
    "morphology dilate rect 3",
    "resize area x0.5",
    "resize area x0.61",
    "resize bilinear x0.61",
    "resize bilinear x1.3",
    "rotate 90",
    "undistort",
    "warp",
)


@dataclass
class Case:
    name: str  # Its first word is the stage's type.
    keys: Keys
    pixels: str = "nv12"

    @property
    def type(self) -> str:
        return self.name.split()[0]

    @property
    def label(self) -> str:
        """Its stage's name in a pipeline."""
        return self.name.replace(" ", "_").replace(".", "_")


def convolve(name: str, taps: list[list[float]]) -> Case:
    keys = {"kernel": taps, "divisor": sum(map(sum, taps)), "planes": "all"}
    return Case(f"convolve {name}", keys)


def morphology(operation: str, shape: str, size: int, iterations: int = 1) -> Case:
    name = f"morphology {operation} {shape} {size}" + f" x{iterations}" * (iterations > 1)
    keys = {"operation": operation, "shape": shape, "size": size, "iterations": iterations}
    return Case(name, keys, "gray")


def filter_cases() -> list[Case]:
    chance = random.Random(1)

    def taps(side: int, least: float, most: float) -> list[list[float]]:
        return [[chance.uniform(least, most) for _ in range(side)] for _ in range(side)]

    def outer(column: list[float], row: list[float]) -> list[list[float]]:
        return [[a * b for b in row] for a in column]

    return [
        Case("bilateral 5", {"size": 5, "sigma_color": 25, "sigma_space": 3}),
        Case("bilateral 9", {"size": 9, "sigma_color": 60, "sigma_space": 4}),
        Case("bilateral 15", {"size": 15, "sigma_color": 40, "sigma_space": 5}),
        Case("box 3", {"size": 3}),
        Case("box 19", {"size": 19}),
        Case("canny", {"low": 40, "high": 120}, "gray"),
        convolve("3 sharpen", [[0, -1, 0], [-1, 5, -1], [0, -1, 0]]),
        convolve("5 whole", [[round(tap) for tap in row] for row in taps(5, -9, 30)]),
        convolve("5 binomial", outer([1, 4, 6, 4, 1], [1, 4, 6, 4, 1])),
        convolve("7 float", taps(7, -0.3, 1)),
        convolve("9 separable", outer(*taps(9, 0.1, 1)[:2])),
        convolve("15 float", taps(15, -0.3, 1)),
        Case("gaussian 5", {"size": 5}),
        Case("gaussian sigma 2.2", {"sigma": 2.2}),
        Case("median 3", {"size": 3}),
        Case("median 5", {"size": 5}),
        morphology("dilate", "rect", 3),
        morphology("erode", "rect", 3, iterations=4),
        morphology("close", "ellipse", 9),
        morphology("gradient", "cross", 5),
        morphology("tophat", "rect", 11),
        Case("sharpen", {"amount": 0.7, "sigma": 1}),
        Case("sharpen threshold", {"amount": 1.3, "sigma": 1.6, "threshold": 4}),
        Case("sobel 3", {"size": 3, "scale": 1, "direction": "both"}, "gray"),
        Case("sobel 5 x", {"size": 5, "scale": 0.1, "direction": "x"}, "gray"),
    ]


def tone_cases() -> list[Case]:
    return [
        Case("clahe 8", {"clip_limit": 3, "tiles": 8}),
        Case("clahe 29", {"clip_limit": 3, "tiles": 29}),
        Case("equalize", {}),
        Case("histogram", {}),
        Case("levels", {"gamma": 1.4, "saturation": 1.2}),
        Case("threshold", {"value": 99}, "gray"),
        Case("threshold otsu", {"method": "otsu"}, "gray"),
    ]


def color_cases(folder: Path) -> list[Case]:
    def cube(dimensions: int) -> Case:
        chance = random.Random(1)
        nodes = (" ".join(f"{chance.random():.4f}" for _ in "rgb") for _ in range(17**dimensions))
        file = folder / f"{dimensions}.cube"
        file.write_text("\n".join([f"LUT_{dimensions}D_SIZE 17", *nodes, ""]))
        return Case(f"lut {dimensions}D", {"file": str(file)})

    return [
        Case("convert i420 to nv12", {"format": "nv12"}, "i420"),
        Case("convert nv12 to rgba", {"format": "rgba"}),
        Case("convert rgba to nv12", {"format": "nv12"}, "rgba"),
        Case("convert gray to rgba", {"format": "rgba"}, "gray"),
        Case("convert to full range", {"range": "full"}),
        Case("grayscale of nv12", {}),
        Case("grayscale of rgba", {}, "rgba"),
        cube(1),
        cube(3),
        Case("white_balance manual", {"red": 0.9, "blue": 1.2}),
        Case("white_balance gray world", {}),
    ]


def geometry_cases(width: int, height: int) -> list[Case]:
    def times(share: float) -> Keys:
        return {"width": round(width * share), "height": round(height * share)}

    def resize(method: str, share: float) -> Case:
        return Case(f"resize {method} x{share}", {"method": method, **times(share)})

    return [
        Case("crop", {"x": 0, "y": 0, **times(0.75)}),
        *(Case(f"flip {way}", {"direction": way}) for way in ("horizontal", "vertical")),
        *(resize("bilinear", share) for share in (0.17, 0.5, 0.61, 1.3)),
        *(resize("area", share) for share in (0.17, 0.25, 0.5, 0.61, 1.3)),
        *(Case(f"rotate {angle}", {"angle": angle}) for angle in (90, 180, 17)),
        Case("undistort", {"field_of_view": 110}),
        Case("warp", {"from": QUAD}),
    ]


def composition_cases(width: int, height: int) -> list[Case]:
    tiles = {"width": width * 5 // 4, "height": height, "fit": "stretch", "columns": 2}
    return [
        Case("blend", {"opacity": 0.3}),
        *(Case(f"mask {m}", {"polygons": [POLYGON], "method": m}) for m in ("fill", "pixelate")),
        Case("mosaic", tiles),
        Case("text", {"label": "Front door"}),
    ]


def cases(width: int, height: int, folder: Path) -> list[Case]:
    """For a picture of this size. The files that they need go into `folder`."""
    every = [
        *filter_cases(),
        *tone_cases(),
        *color_cases(folder),
        *geometry_cases(width, height),
        *composition_cases(width, height),
        *(Case(name, {}) for name in ("deinterlace", "denoise", "motion")),
    ]
    in_rgba = [Case(f"{c.name} rgba", c.keys, "rgba") for c in every if c.name in ALSO_IN_RGBA]
    return every + in_rgba

"""Records docs/images from the real program.

Usage: python scripts/pictures.py [EMSCOPE]    (needs pyte, Pillow and the DejaVu Sans Mono font)
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import chain, groupby
from pathlib import Path
from typing import NamedTuple

from graphics_terminal import GraphicsTerminal, Screenshot
from PIL import Image

EMSCOPE = sys.argv[1] if len(sys.argv) > 1 else "target/release/emscope"
OUTPUT_DIRECTORY = Path(__file__).resolve().parent.parent / "docs" / "images"
FIT_SHOWN = r"log L -\d"
MAP_FINISHED = r"│ [\d,]+ starts"
FRAME_SECONDS = 0.1


class Step(NamedTuple):
    """Keys to press, a pattern to wait for off camera, and then the seconds to record."""

    keys: str
    seconds: float
    ready_pattern: str = ""


# The guide's path, from the half steps to the basins; then twins.
DEMO_SCENES = {
    "": [
        Step("", 1.5),
        Step("e", 2.5, "E-step"),
        Step("e", 2.5, "M-step"),
        Step("n", 2, "Does every start"),
        Step("r", 2),
        Step("", 2.5, "local optimum"),
        Step("3", 3, MAP_FINISHED),
    ],
    "@galaxies": [Step("W", 8, "twin")],
}


def choose_palette(image: Image.Image) -> Image.Image:
    return image.quantize(255, method=Image.Quantize.MAXCOVERAGE, kmeans=2, dither=Image.Dither.NONE)


def record_still(name: str, arguments: str, keys: str, ready_pattern: str, size: tuple[int, int] = (110, 32)) -> None:
    with GraphicsTerminal([EMSCOPE, *arguments.split()], size) as terminal:
        terminal.until(FIT_SHOWN)
        for key in keys.split():
            terminal.press(key)
            terminal.watch(0.15)
        terminal.until(ready_pattern)
        terminal.watch(2)
        terminal.take_screenshot().paint().save(OUTPUT_DIRECTORY / f"{name}.png", optimize=True)


def record_scene(arguments: str, steps: list[Step]) -> Iterator[Screenshot]:
    with GraphicsTerminal([EMSCOPE, *arguments.split()], (110, 30)) as terminal:
        terminal.until(FIT_SHOWN)
        terminal.watch(1)
        for step in steps:
            for key in step.keys.split():
                terminal.press(key)
            terminal.until(step.ready_pattern)
            if step.ready_pattern:
                terminal.watch(0.5)
            for _ in range(round(step.seconds / FRAME_SECONDS)):
                terminal.watch(FRAME_SECONDS)
                yield terminal.take_screenshot()


def record_animation(name: str, scenes: dict[str, list[Step]]) -> None:
    recording = chain.from_iterable(record_scene(arguments, steps) for arguments, steps in scenes.items())
    runs = [(screenshot, len(list(repeats))) for screenshot, repeats in groupby(recording)]
    durations = [1000 * FRAME_SECONDS * count for _, count in runs]
    frames = [screenshot.paint() for screenshot, _ in runs]
    # One palette for all the frames keeps the parts that do not change from flickering.
    samples = frames[:: max(1, len(frames) // 12)]
    sheet = Image.new("RGB", (frames[0].width, frames[0].height * len(samples)))
    for index, frame in enumerate(samples):
        sheet.paste(frame, (0, index * frame.height))
    palette = choose_palette(sheet)
    first, *rest = [frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames]
    path = OUTPUT_DIRECTORY / f"{name}.gif"
    first.save(path, save_all=True, append_images=rest, duration=durations, loop=0, optimize=True)


def export_figure(name: str, arguments: str) -> None:
    plot_options = ["--plot", str(OUTPUT_DIRECTORY / f"{name}.png"), "--plot-size", "900x600"]
    subprocess.run([EMSCOPE, "fit", *arguments.split(), *plot_options], check=True, stdout=subprocess.DEVNULL)


def main() -> None:
    OUTPUT_DIRECTORY.mkdir(exist_ok=True)
    record_animation("demo", DEMO_SCENES)
    record_still("fit", "@penguins --init random --seed 2", "> v y", "nothing better")
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "penguins.csv"
        path.write_bytes(subprocess.check_output([EMSCOPE, "samples", "penguins"]))
        record_still("columns", str(path), "", "against", (80, 24))
    record_still("starts", "@galaxies", "> 2", r"^ 1,000 starts reach")
    record_still("basins", "@galaxies", "> 3", MAP_FINISHED)
    record_still("bound", "@heights --init kmeans++ --paused", "4 s s s e", "E-step")
    for plot_type in ["fit", "pairs", "profiles", "selection"]:
        k_option = "-k 1-6" if plot_type == "selection" else "-k 3"
        export_figure(f"plot-{plot_type}", f"@penguins {k_option}  --plot-type {plot_type}")


if __name__ == "__main__":
    main()

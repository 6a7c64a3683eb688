"""Measures the explorer as its user meets it: bytes on the link, the wait for a key, and the time to fill a view.

Usage: python scripts/measure_explorer.py [EMSCOPE] [--through 'ssh -t HOST']    (needs pyte)

With --through, the program is started by that command and only the link is measured.
"""

import argparse
import random
import shlex
import statistics
import tempfile
import time
from pathlib import Path

from terminal import Terminal

VIEWS = dict(zip("C1234567890", ["Columns", "Fit", "Starts", "Basins", "Bound", "Choose K", "Rows", "Math", "Race", "Grid", "Data"]))
ENDLESS = ["--covariance", "full", "--init", "random", "--tol", 0, "--max-iter", 10_000_000]
STATUS, CAPTION, FOOTER = -2, -3, -1

parser = argparse.ArgumentParser(usage=__doc__)
parser.add_argument("emscope", nargs="?", default="target/release/emscope")
parser.add_argument("--through", type=shlex.split, default=[])
parser.add_argument("--keys", type=int, default=1000, help="keys to time in each view")
options = parser.parse_args()


def explore(*arguments):
    command = [str(Path(options.emscope).resolve()), *map(str, arguments)]
    return Terminal([*options.through, shlex.join(["env", "LANG=C.UTF-8", *command])] if options.through else command)


def write_table(path, rows):
    """Four columns from six overlapping groups, which EM takes long to sort out."""
    draw = random.Random(1)
    centres = [[draw.gauss(0, 1.5) for _ in range(4)] for _ in range(6)]
    with open(path, "w") as file:
        file.write("a,b,c,d\n")
        for _ in range(rows):
            file.write(",".join(f"{draw.gauss(mean, 1):.4f}" for mean in draw.choice(centres)) + "\n")
    return path


def key_waits(terminal, count):
    """The milliseconds from a key to the end of its frame. `m` changes one line, so the frame is the view's own."""
    waits = []
    for press in range(count + count % 2):
        terminal.watch(random.uniform(0.005, 0.025))
        terminal.press("m")
        waits.append(1000 * terminal.until("mouse is off" if press % 2 else "mouse is on", CAPTION))
    return sorted(waits)


def live_views(*arguments):
    print("| View | kB/s | median key, ms | 99th percentile, ms |\n|---|---|---|---|")
    for key, name in VIEWS.items():
        with explore(*arguments, *ENDLESS, "--paused") as terminal:
            terminal.until(r"log L -\d", STATUS)
            terminal.press(key)
            terminal.watch(0.05)
            terminal.press("space")
            rate = terminal.watch(4)
            waits = key_waits(terminal, options.keys)
            print(f"| {name} | {rate / 1000:.1f} | {statistics.median(waits):.0f} | {waits[len(waits) * 99 // 100]:.0f} |", flush=True)


def measure_idle_views():
    """Prints the bytes per second of each view once its work is done."""
    with explore("@faithful") as terminal:
        terminal.until("nothing better", CAPTION)
        rates = []
        for key, name in VIEWS.items():
            terminal.press(key)
            # Waits for the first silent second, and then measures whether the view stays silent.
            for _ in range(30):
                if terminal.watch(1) == 0:
                    break
            rates.append(f"{name} {terminal.watch(2):.0f}")
    print(f"\nIdle, bytes a second: {', '.join(rates)}\n", flush=True)


def median_time(label, arguments, measure):
    times = []
    for _ in range(7):
        with explore(*arguments) as terminal:
            times.append(measure(terminal))
    print(f"| {label} | {1000 * statistics.median(times):.0f} |", flush=True)


def since_launch(pattern, row):
    def measure(terminal):
        terminal.until(pattern, row)
        return time.perf_counter() - terminal.started
    return measure


def since_key(key, pattern, row=None):
    def measure(terminal):
        terminal.until(r"log L -\d", STATUS)
        terminal.watch(0.5)
        terminal.press(key)
        return terminal.until(pattern, row)
    return measure


with tempfile.TemporaryDirectory() as folder:
    print("5,000 rows, K=6\n")
    live_views(write_table(f"{folder}/small.csv", 5000), "-k", 6)
    measure_idle_views()
    if not options.through:
        large = write_table(f"{folder}/large.csv", 1_000_000)
        print("1,000,000 rows, K=6\n")
        live_views(large, "-k", 6)
        print("\n| Wait | ms |\n|---|---|")
        galaxies = ["@galaxies", "--paused", "--fps", 240]
        median_time("launch to the fit, `@heights`", [], since_launch(r"log L -\d", STATUS))
        median_time("launch to the first frame, a million rows", [large, "-k", 6], since_launch("quit", FOOTER))
        median_time("launch to the fit, a million rows", [large, "-k", 6], since_launch(r"log L -\d", STATUS))
        median_time("1,000 starts, `@galaxies`", galaxies, since_key("2", "^ 1,000 starts", CAPTION))
        median_time("a coarse basin map, `@galaxies`", galaxies, since_key("3", "it reaches", CAPTION))
        median_time("the whole basin map", galaxies, since_key("3", r"│ \d+ starts", -4))

"""Times the explorer on a large table: the Columns view, sorts, filters and a fit inside a group.

Usage: python scripts/measure_inspection.py [EMSCOPE] [--rows N] [--repeats N]    (needs pyte)
"""

import argparse
import random
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from terminal import Terminal

NUMERIC_COLUMN_COUNT = 18
PLANS = ["basic", "plus", "pro"]
TITLE, STATUS, CAPTION = 0, -2, -3
FINISHED = "converged|plateau"


def write_table(path: Path, row_count: int) -> None:
    """Writes 20 columns: a distinct identifier, a category, and numbers from three groups."""
    generator = random.Random(1)
    centres = [[generator.gauss(0, 2) for _ in range(NUMERIC_COLUMN_COUNT)] for _ in range(3)]
    with path.open("w") as file:
        file.write(",".join(["customer", "plan", *(f"x{index + 1}" for index in range(NUMERIC_COLUMN_COUNT))]) + "\n")
        for identifier in generator.sample(range(10 * row_count), row_count):
            numbers = ",".join(f"{generator.gauss(mean, 1):.3f}" for mean in generator.choice(centres))
            file.write(f"C{identifier},{generator.choice(PLANS)},{numbers}\n")


def time_key(terminal: Terminal, key: str, pattern: str, row: int) -> float:
    """Returns the seconds from `key` until `row` matches `pattern`."""
    terminal.watch(0.3)
    terminal.press(key)
    return float(terminal.until(pattern, row))


def sort_next_column(terminal: Terminal) -> tuple[str, float]:
    """Moves the cursor one column right and sorts by it. Returns the column's name and the seconds taken."""
    terminal.press("right")
    terminal.press("v")
    terminal.until("by ascending", CAPTION)
    seconds = time_key(terminal, "v", "by descending", CAPTION)
    return str(terminal.line(CAPTION)).split("by descending ")[1].split(";")[0].rstrip(". "), seconds


def measure_session(executable: Path, table: Path) -> Iterator[tuple[str, float]]:
    """Yields each wait of one session, in seconds."""
    with Terminal([executable, table, "--fps", 240]) as terminal:
        terminal.until(r"\bx\d+\b")
        yield "launch to the Columns view", time.perf_counter() - terminal.started
        terminal.until(FINISHED, STATUS)
        terminal.press("6")
        terminal.watch(1)
        for _ in range(NUMERIC_COLUMN_COUNT + 1):
            name, seconds = sort_next_column(terminal)
            kinds = {"plan": "a category", "customer": "distinct text"}
            yield f"sort by {kinds.get(name, 'numbers')}", seconds
        terminal.press("v")
        yield "list a group", time_key(terminal, "]", "in group 1", CAPTION)
        yield "enter a group", time_key(terminal, "z", "group 1 .* of ", TITLE)
        yield "go back", time_key(terminal, "Z", "^((?!group).)*$", TITLE)
        for condition in ["plan=basic", "x1>0"]:
            terminal.send(f"/{condition}")
            yield f"filter by `{condition}`", time_key(terminal, "enter", f"{condition} .* of ", TITLE)
            time_key(terminal, "Z", "^((?! of ).)*$", TITLE)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("emscope", nargs="?", type=Path, default=Path("target/release/emscope"))
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    waits: dict[str, list[float]] = {}
    with tempfile.TemporaryDirectory() as directory:
        table = Path(directory) / "large.csv"
        write_table(table, options.rows)
        for _ in range(options.repeats):
            for label, seconds in measure_session(options.emscope.resolve(), table):
                waits.setdefault(label, []).append(seconds)
    print("| Wait | median, ms |\n|---|---|")
    for label, values in waits.items():
        print(f"| {label} | {1000 * statistics.median(values):.0f} |")


if __name__ == "__main__":
    main()

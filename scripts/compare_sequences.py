"""Times hidden Markov models beside hmmlearn, and subjects beside flexmix, on the same rows and start.

Usage: python scripts/compare_sequences.py [EMSCOPE]    (needs NumPy, hmmlearn, and R with flexmix)

An iteration's time is the difference between a long and a short run, so reading is left out.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from hmmlearn.hmm import GaussianHMM  # type: ignore[import-not-found, import-untyped, unused-ignore]
from numpy.typing import NDArray

EMSCOPE = sys.argv[1] if len(sys.argv) > 1 else "target/release/emscope"
ROW_COUNT, STATE_COUNT = 1_000_000, 4
SUBJECT_COUNT, VISIT_COUNT, CLASS_COUNT = 5000, 10, 3
FLEXMIX_SCRIPT = """
suppressMessages(library(flexmix)); rows <- read.csv(commandArgs(TRUE)[1])
measure <- function(count) system.time(stopifnot(flexmix(y ~ x | id, rows, cluster = rows$start,
    control = list(iter.max = count, tolerance = 1e-300, minprior = 0))@iter == count))[3]
invisible(measure(1)); cat((measure(22) - measure(2)) / 20)
"""


def run_fit(path: Path, options: str) -> Any:
    command = [EMSCOPE, "fit", str(path), "--json", *options.split()]
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)


def measure_seconds(run: Callable[[], object]) -> float:
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def measure_iteration(run: Callable[[int], object], short: int, long: int) -> float:
    def measure_best(count: int) -> float:
        return min(measure_seconds(lambda: run(count)) for _ in range(2))

    return (measure_best(long) - measure_best(short)) / (long - short)


def fit_from_start(path: Path, start: object, iteration_count: int) -> float:
    """Returns log L after exactly `iteration_count` iterations of plain EM."""
    (start_path := path.with_suffix(".json")).write_text(json.dumps(start))
    fit = run_fit(path, f"--start {start_path} --algorithm em --tol 0 --max-iter {iteration_count}")["fit"]
    assert fit["iterations"] == iteration_count
    return float(fit["log_likelihood"])


def draw_series(rng: np.random.Generator) -> NDArray[np.float64]:
    jumps = (rng.random(ROW_COUNT) < 0.03) * rng.integers(1, STATE_COUNT, ROW_COUNT)
    return np.asarray(rng.normal(1.5 * (jumps.cumsum() % STATE_COUNT))[:, None])


def print_row(name: str, peer_seconds: float, seconds: float) -> None:
    print(f"| {name} | {1000 * peer_seconds:.0f} ms | {1000 * seconds:.1f} ms | {peer_seconds / seconds:.0f}x |")


def compare_markov(directory: Path) -> None:
    rows, means = draw_series(np.random.default_rng(1)), np.linspace(1, 3.5, STATE_COUNT)
    initial, transitions = np.full(STATE_COUNT, 1 / STATE_COUNT), 0.6 * np.eye(STATE_COUNT) + 0.4 / STATE_COUNT
    np.savetxt(path := directory / "series.csv", rows, header="x", comments="", fmt="%.17g")
    components = [{"weight": 1 / STATE_COUNT, "mean": [mean], "covariance": [[2.0]]} for mean in means]
    start = {"format": 3, "family": "gaussian", "columns": ["x"], "components": components}
    start |= {"initial": initial.tolist(), "transitions": transitions.tolist()}

    def fit_peer(count: int) -> Any:
        peer = GaussianHMM(STATE_COUNT, n_iter=count, tol=-np.inf, init_params="", covars_prior=0, implementation="scaling")
        peer.startprob_, peer.transmat_ = initial, transitions
        peer.means_, peer.covars_ = means[:, None], np.full((STATE_COUNT, 1), 2.0)
        return peer.fit(rows)

    seconds = measure_iteration(lambda count: fit_from_start(path, start, count), 2, 42)
    print_row("hmmlearn", measure_iteration(fit_peer, 1, 5), seconds)
    print(f"log L after 3 iterations: {fit_peer(3).score(rows):.4f} and {fit_from_start(path, start, 3):.4f}")
    began = time.perf_counter()
    state_count = len(run_fit(path, "--markov")["components"])
    print(f"The default search found {state_count} states in {time.perf_counter() - began:.1f} s.")


def compare_subjects(directory: Path) -> None:
    rng, subjects = np.random.default_rng(2), np.repeat(np.arange(SUBJECT_COUNT), VISIT_COUNT)
    times = rng.uniform(0, 1, len(subjects))
    scores = rng.normal(subjects % CLASS_COUNT * times / 2)
    classes = (subjects + (rng.random(SUBJECT_COUNT) < 0.4)[subjects]) % CLASS_COUNT
    path = directory / "visits.csv"
    np.savetxt(path, np.c_[subjects, times, scores, classes + 1], "%.10g", ",", header="id,x,y,start", comments="")
    # flexmix starts from a partition, so emscope starts from the estimates of that partition.
    start = run_fit(path, f"--response y -c x --subject id -k {CLASS_COUNT} --starts 1 --max-iter 0")
    for index, component in enumerate(start["components"]):
        is_member = classes == index
        line = np.polynomial.polynomial.polyfit(times[is_member], scores[is_member], 1)
        variance = np.var(scores[is_member] - line[0] - line[1] * times[is_member])
        component |= {"weight": is_member.mean(), "coefficients": line.tolist(), "variance": variance}
    peer_seconds = float(subprocess.check_output(["Rscript", "-e", FLEXMIX_SCRIPT, path]))
    print_row("flexmix", peer_seconds, measure_iteration(lambda count: fit_from_start(path, start, count), 2, 302))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        compare_markov(Path(temporary_directory))
        compare_subjects(Path(temporary_directory))

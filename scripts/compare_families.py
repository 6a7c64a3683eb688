"""Time one EM iteration of the families other than the Gaussian beside R's flexmix and a scipy.sparse implementation.

Usage: compare_families.py target/release/emscope      (needs numpy, scipy, and Rscript with flexmix)

Each time is the difference of a long and a short run, so reading the file and making the start are left out.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.special import softmax

K = 5
random = np.random.default_rng(1)

FLEXMIX = """suppressMessages(library(flexmix)); x <- as.matrix(read.csv("{path}"))
run <- function(n) {{ set.seed(1); system.time(m <- flexmix(x ~ 1, k={k}, model={model},
  control=list(iter.max=n, tolerance=0, minprior=0)))[[3]] -> t; c(t, m@iter) }}
a <- run(2); b <- run(12); cat((b[1] - a[1]) / (b[2] - a[2]))"""


def per_iteration(run, few, many):
    def seconds(iterations):
        began = time.perf_counter()
        run(iterations)
        return time.perf_counter() - began

    return (min(seconds(many), seconds(many)) - min(seconds(few), seconds(few))) / (many - few)


def emscope(path, options):
    command = [sys.argv[1], "fit", path, *f"{options} -k {K} --starts 1 --init partition --algorithm em --tol 0 --json".split()]
    return per_iteration(lambda n: subprocess.run([*command, "--max-iter", str(n)], check=True, capture_output=True), 5, 205)


def report(job, peer, theirs, ours):
    print(f"| {job} | {peer} | {theirs * 1e3:.1f} ms | {ours * 1e3:.2f} ms | {theirs / ours:.0f}x |", flush=True)


def table(folder, family, model, x):
    path = folder / "table.csv"
    np.savetxt(path, x, "%.8g", ",", header=",".join(f"x{j}" for j in range(x.shape[1])), comments="")
    theirs = float(subprocess.check_output(["Rscript", "-e", FLEXMIX.format(path=path, k=K, model=model)]))
    report(f"{family}, {len(x):,} × {x.shape[1]}", "flexmix", theirs, emscope(path, f"--family {family}"))


def text(folder, documents=50_000, words=10_000, length=60):
    vocabulary = np.array(["".join(chr(97 + word // 26**place % 26) for place in range(3)) for word in range(words)])
    topics = random.gamma(0.5, size=(K, words)) / (np.arange(words) + 20)
    tokens = np.vstack([random.choice(words, (documents // K, length), p=topic / topic.sum()) for topic in topics])
    path = folder / "text.csv"
    path.write_text("id,text\n" + "".join(f"{index},{' '.join(row)}\n" for index, row in enumerate(vocabulary[tokens])))
    counts = sparse.csr_matrix((np.ones(tokens.size), (np.repeat(np.arange(documents), length), tokens.ravel())))
    transposed = counts.T.tocsr()

    def with_scipy(iterations):
        shares = random.dirichlet(np.ones(K), documents)
        for _ in range(iterations):
            sums = transposed @ shares + 0.3
            shares = softmax(counts @ np.log(sums / sums.sum(0)) + np.log(shares.mean(0)), axis=1)

    job = f"text, {documents:,} documents of {length} words"
    report(job, "scipy.sparse", per_iteration(with_scipy, 2, 32), emscope(path, "--text text"))


with tempfile.TemporaryDirectory() as name:
    groups = random.integers(K, size=50_000)
    table(Path(name), "bernoulli", "FLXMCmvbinary()", random.random((len(groups), 40)) < random.uniform(0.3, 0.7, (K, 40))[groups])
    table(Path(name), "poisson", "FLXMCmvpois()", random.poisson(random.uniform(4, 9, (K, 8))[groups]))
    durations = random.gamma(3, 1.5**groups)[:, None]
    for family, distribution in [("gamma", "gamma"), ("weibull", "weibull"), ("exponential", "exp")]:
        table(Path(name), family, f"FLXMCdist1(dist='{distribution}')", durations)
    text(Path(name))

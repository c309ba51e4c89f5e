"""Names a made-up archive with `auto`, at a tenth of the size and in full, each in a process of its own.

There is one label for each of the people, and a twentieth of the tracks are strangers who appear once.
"""

import argparse
import multiprocessing
import sys
import time

import numpy as np

from castlist.semi_supervised import Auto

WIDTH = 128


def peak_gigabytes():
    if sys.platform == "win32":
        return float("nan")
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)


def archive(tracks, people, seed):
    """Two tracks of one person have a cosine of about 0.55, and strangers of about 0.1."""
    random = np.random.default_rng(seed)
    shares = 1 / np.sqrt(np.arange(1, people + 1))
    truth = random.choice(people, tracks, p=shares / shares.sum())
    truth[random.random(tracks) < 0.05] = -1
    centres, common = random.standard_normal((people, WIDTH), "f4"), random.standard_normal(WIDTH, "f4")
    features = random.standard_normal((tracks, WIDTH), "f4")
    for start in range(0, tracks, 10_000):
        block, own = features[start : start + 10_000], truth[start : start + 10_000]
        block *= random.uniform(0.7, 1.3, (len(own), 1))
        block += (
            np.where(own[:, None] < 0, random.standard_normal(block.shape, "f4"), centres[own]) + common / 2
        )
    return features, truth


def name(tracks, people, seed):
    features, truth = archive(tracks, people, seed)
    labels, first = np.full(tracks, -1), np.unique(truth, return_index=True)[1]
    labels[first] = truth[first]
    start = time.perf_counter()
    named = Auto().fit(features, labels).transduction_
    seconds, cast = time.perf_counter() - start, truth >= 0
    print(
        f"{tracks:>9,} tracks of {people:,} people: {seconds:.1f} s, {peak_gigabytes():.2f} GB; "
        f"{np.mean(named[cast] == truth[cast]):.2%} right, "
        f"{np.mean((named != truth)[cast] & (named[cast] >= 0)):.2%} wrong, "
        f"{np.mean(named[~cast] >= 0):.2%} of strangers named",
        flush=True,
    )
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--largest", type=int, default=1_000_000, metavar="TRACKS")
    parser.add_argument("--people", type=int, default=5000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        small, large = (
            pool.apply(name, (size, args.people, args.seed)) for size in (args.largest // 10, args.largest)
        )
    print(f"ten times the tracks take {large / small:.1f} times as long")


if __name__ == "__main__":
    main()

"""Does `stress` find the known faults, and does it leave alone a method whose FDR is exactly its target?

    python benchmark/checks/stress_search.py [--full] [--searches N] [--out DIR] [CHECK ...] [key=value ...]

Each check repeats a search with the seeds 1, 2 and so on, at a target of 0.1. The searches are small, and
take about 20 minutes of one core together. With --full each has the default size, and those of version
0.2.0 have the whole space; that takes about a day. That version is copied from the git history.
An interrupted run resumes.
"""

import argparse
import re
import subprocess
import sys
import tarfile
import warnings
from collections import Counter
from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from tempfile import gettempdir
from typing import NamedTuple

import knockbench as kb

HERE = Path(__file__).resolve().parent
RELEASE = "2bc9f77"
GAUSSIAN = ("ar1", "equicorrelated", "blocks", "adjusted", "matched")


class Check(NamedTuple):
    method: str
    searches: int
    small: list[str]  # the keys that --full leaves out
    faults: dict[str, Callable[[dict], bool]]  # whether a violated setting shows each
    space: list[str] = []


def correlated(setting):
    return float(setting.get("rho", 1)) > 0 or setting["covariates"] not in (
        "ar1",
        "equicorrelated",
        "blocks",
    )


def not_gaussian(setting):
    return setting["covariates"] not in GAUSSIAN or setting.get("decoy_kinds", "linear") != "linear"


def derived(setting):
    has_derived = setting["covariates"] in ("derived", "squares", "real") or int(setting.get("decoys", 0)) > 0
    other_cause = (
        setting["covariates"] in ("adjusted", "matched") or setting.get("outcome") == "mistyped_counts"
    )
    return has_derived and not other_cause


def adjusted(setting):
    return setting["covariates"] == "adjusted"


# The toys know where the truth is: in the first five columns. Everything else varies.
TOY_SPACE = [
    "scenario.signal=linear",
    "scenario.k=5",
    "scenario.support=[[0,1,2,3,4]]",
    "scenario.decoys=0",
    "scenario.p={from:10,to:40}",
    "scenario.n={from:100,to:400}",
]
# Version 0.2.0 needs up to a second for a fit, so its small searches have a narrow space too.
RELEASED = "stress_plugins.Released"
SMALLEST = [
    "finalists=1",
    "scenario.outcome=gaussian,student,binary",
    "scenario.n={from:1000,to:4000,log:true}",
    "scenario.p={from:8,to:24}",
]
CHECKS = {
    "bh_screening": Check("bh_screening", 10, ["data_sets=300"], {"correlation": correlated}),
    "knockoff_lcd": Check("knockoff_lcd", 10, ["data_sets=400"], {"non-Gaussian covariates": not_gaussian}),
    "released_adjusters": Check(
        RELEASED,
        10,
        [
            *SMALLEST,
            "data_sets=50",
            "scenario.covariates=ar1,lognormal,mixture,adjusted",
            "scenario.decoys=0",
        ],
        {"curved adjusters": adjusted},
    ),
    "released_derived": Check(
        RELEASED,
        10,
        [*SMALLEST, "data_sets=60", "scenario.covariates=ar1,derived,real"],
        {"derived columns": derived},
    ),
    **{
        toy: Check(f"stress_plugins.{toy}", 10, ["data_sets=400"], {"any accusation": bool}, TOY_SPACE)
        for toy in ("all_or_nothing", "some_of_five")
    },
}


def copy_release(folder):
    """Put version 0.2.0 in a folder, as the package `released`."""
    command = ["git", "-C", str(HERE.parents[1]), "archive", f"{RELEASE}:benchmark/knockbench"]
    with tarfile.open(
        fileobj=BytesIO(subprocess.run(command, capture_output=True, check=True).stdout)
    ) as tar:
        for member in tar:
            path = folder / "released" / member.name
            if member.name.endswith(".py") and not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(re.sub(rb"\bknockbench\b", b"released", tar.extractfile(member).read()))


def run(name, check, args, words):
    found, keys = Counter(), [*check.space, *([] if args.full else check.small), *words]
    searches = args.searches or check.searches
    for seed in range(args.first_seed, args.first_seed + searches):
        result = kb.stress(check.method, ["fdr=0.1", f"seed={seed}", f"out={args.out}", *keys], HERE)
        violated = result.finalists.query("verdict == 'violated'")
        settings = [dict(pair.split("=") for pair in text.split(", ")) for text in violated["setting"]]
        shown = [fault for fault, shows in check.faults.items() if any(map(shows, settings))]
        found.update(shown)
        fdrs = " ".join(
            f"{each['covariates']}:{fdr:.2f}" for each, fdr in zip(settings, violated["fdr"], strict=True)
        )
        print(f"  {name}, seed {seed}: {', '.join(shown) or 'nothing'}  {fdrs}", flush=True)
    for fault in check.faults:
        print(f"{name}: {fault} in {found[fault]} of {searches} searches", flush=True)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("words", nargs="*", metavar="CHECK", help=", ".join(CHECKS))
    parser.add_argument("--full", action="store_true")
    parser.add_argument("--searches", type=int)
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--out", type=Path, default=Path(gettempdir(), "knockbench-stress-check"))
    args = parser.parse_args()
    names = [word for word in args.words if "=" not in word] or list(CHECKS)
    if strangers := set(names) - set(CHECKS):
        parser.error(f"there is no check {min(strangers)}")
    if any(CHECKS[name].method == RELEASED for name in names):
        copy_release(args.out / "plugins")
        sys.path.append(str((args.out / "plugins").resolve()))
    warnings.simplefilter("once")
    for name in names:
        run(name, CHECKS[name], args, [word for word in args.words if "=" in word])


if __name__ == "__main__":
    main()

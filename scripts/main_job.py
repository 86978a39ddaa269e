"""Checks an installed package and a `manychain` command on the README's regression.

usage: python main_job.py RANDHIE.csv COMMAND
"""

import json
import subprocess
import sys
from tempfile import TemporaryDirectory

import manychain

# Every x86-64 CPU has SSE2, so it shows nothing of the choice made at run time.
VECTOR_LEVELS = {"avx2", "avx512", "neon"}


def main(data: str, command: str) -> None:
    fit = manychain.sample(formula="mdvis ~ .", data=data, family="poisson", seed=1)
    flags = ["--data", data, "--formula", "mdvis ~ .", "--family", "poisson", "--seed", "1"]
    with TemporaryDirectory() as out:
        printed = subprocess.check_output([command, "sample", *flags, "--out", out, "--json", "-q"])
    for name, report in ("import manychain", fit.info), (command, json.loads(printed)):
        print(f"{name}: {report['verdict']} on {report['simd']}")
        if report["verdict"] != "converged" or report["simd"] not in VECTOR_LEVELS:
            sys.exit("the main job must converge, on the vector path")
        if report["parameters"] != fit.info["parameters"]:
            sys.exit("the command and the package disagree")


if __name__ == "__main__":
    main(*sys.argv[1:])

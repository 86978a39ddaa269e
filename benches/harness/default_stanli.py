"""stanli's default run of a program and its data, in a process of its own. Prints JSON.

The time covers loading, sampling and the summary, but not starting Python or importing.
"""

import json
import sys
import time

import numpy as np
import stanli

if __name__ == "__main__":
    began = time.perf_counter()
    fit = stanli.Model(stan_file=sys.argv[1], data=sys.argv[2]).sample(refresh=0)
    summary = fit.summary()
    seconds = time.perf_counter() - began
    least = float(np.nanmin([summary.ess_bulk, summary.ess_tail]))
    converged = bool(np.nanmax(summary.r_hat) <= 1.01 and least >= 400)
    ess = float(np.nanmin(summary.ess_bulk))
    print(json.dumps({"seconds": seconds, "ess": ess, "converged": converged}))

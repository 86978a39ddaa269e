"""Records the reference values in this folder. Needs scipy and stanli.

`distributions.txt` is written from SciPy. In `expressions.txt` and `programs/`, the values are
replaced by stanli's: to add a case, write it without its value and run this script.
"""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import stanli
from scipy import integrate, special, stats

HERE = Path(__file__).parent
Numbers = tuple[float, ...]

# Stan's name, SciPy's distribution for Stan's parameters, and sets of parameters to try.
DISTRIBUTIONS: list[tuple[str, Callable[..., Any], list[Numbers]]] = [
    ("normal", stats.norm, [(0.3, 1.7)]),
    ("std_normal", stats.norm, [()]),
    ("student_t", stats.t, [(3.5, 0.3, 1.7), (0.7, 0.0, 0.5), (30000.0, -1.0, 2.0)]),
    ("cauchy", stats.cauchy, [(0.3, 1.7)]),
    ("double_exponential", stats.laplace, [(0.3, 1.7)]),
    (
        "skew_double_exponential",
        lambda m, s, t: stats.laplace_asymmetric(
            np.sqrt(t / (1 - t)), m, s / (2 * np.sqrt(t * (1 - t)))
        ),
        [(0.3, 1.7, 0.2)],
    ),
    ("logistic", stats.logistic, [(0.3, 1.7)]),
    ("gumbel", stats.gumbel_r, [(0.3, 1.7)]),
    ("exp_mod_normal", lambda m, s, r: stats.exponnorm(1 / (s * r), m, s), [(0.3, 1.7, 0.8)]),
    (
        "skew_normal",
        lambda m, s, a: stats.skewnorm(a, m, s),
        [(0.3, 1.7, 2.5), (0.0, 1.0, -0.4), (1.0, 0.5, -20.0)],
    ),
    ("lognormal", lambda m, s: stats.lognorm(s, scale=np.exp(m)), [(0.3, 0.7)]),
    ("exponential", lambda r: stats.expon(scale=1 / r), [(1.7,)]),
    (
        "gamma",
        lambda a, r: stats.gamma(a, scale=1 / r),
        [(2.5, 1.7), (0.3, 0.1), (1.0, 2.0), (900.0, 3.0)],
    ),
    ("chi_square", stats.chi2, [(3.5,)]),
    ("inv_gamma", lambda a, s: stats.invgamma(a, scale=s), [(2.5, 1.7)]),
    ("inv_chi_square", lambda n: stats.invgamma(n / 2, scale=0.5), [(3.5,)]),
    (
        "scaled_inv_chi_square",
        lambda n, s: stats.invgamma(n / 2, scale=n * s * s / 2),
        [(3.5, 1.7)],
    ),
    ("weibull", lambda a, s: stats.weibull_min(a, scale=s), [(2.5, 1.7), (1.0, 0.5), (0.6, 3.0)]),
    ("frechet", lambda a, s: stats.invweibull(a, scale=s), [(2.5, 1.7)]),
    ("rayleigh", lambda s: stats.rayleigh(scale=s), [(1.7,)]),
    ("loglogistic", lambda s, b: stats.fisk(b, scale=s), [(1.7, 2.5)]),
    ("pareto", lambda m, a: stats.pareto(a, scale=m), [(1.7, 2.5)]),
    ("pareto_type_2", lambda m, s, a: stats.lomax(a, m, s), [(0.3, 1.7, 2.5), (-2.0, 1.0, 0.5)]),
    ("uniform", lambda a, b: stats.uniform(a, b - a), [(-0.5, 1.75)]),
    ("beta", stats.beta, [(2.5, 1.7), (0.4, 3.0), (1.0, 1.0), (300.0, 700.0)]),
    ("beta_proportion", lambda m, k: stats.beta(m * k, (1 - m) * k), [(0.3, 7.5)]),
    ("von_mises", lambda m, k: stats.vonmises(k, m), [(0.3, 1.7), (0.0, 40.0), (-1.0, 600.0)]),
    ("bernoulli", stats.bernoulli, [(0.3,), (0.0,), (1.0,)]),
    ("bernoulli_logit", lambda a: stats.bernoulli(special.expit(a)), [(0.3,), (-40.0,)]),
    ("binomial", stats.binom, [(12, 0.3), (2000, 0.6), (5, 0.0), (5, 1.0), (0, 0.5)]),
    ("binomial_logit", lambda n, a: stats.binom(n, special.expit(a)), [(12, 0.3), (5, -40.0)]),
    ("beta_binomial", stats.betabinom, [(12, 2.5, 1.7), (40, 0.3, 20000.0)]),
    ("hypergeometric", lambda n, a, b: stats.hypergeom(a + b, a, n), [(7, 12, 9), (9, 8, 4)]),
    ("discrete_range", lambda a, b: stats.randint(a, b + 1), [(-2, 5)]),
    ("poisson", stats.poisson, [(3.5,), (800.0,), (0.0,)]),
    ("poisson_log", lambda a: stats.poisson(np.exp(a)), [(1.3,), (-30.0,)]),
    ("neg_binomial", lambda a, b: stats.nbinom(a, b / (1 + b)), [(2.5, 0.7)]),
    ("neg_binomial_2", lambda m, p: stats.nbinom(p, p / (m + p)), [(3.5, 1.7), (9.0, 20000.0)]),
    ("neg_binomial_2_log", lambda e, p: stats.nbinom(p, p / (np.exp(e) + p)), [(1.3, 1.7)]),
    ("beta_neg_binomial", stats.betanbinom, [(4.0, 3.5, 2.5)]),
    ("yule_simon", stats.yulesimon, [(2.5,)]),
]
TAIL_MASSES = [1e-4, 1e-9, 1e-40]
LARGEST_COUNT = 5000


def count_rows(law: Any) -> Iterator[Numbers]:
    """Counts at the centre, in the tails and at the ends, with tails summed from the masses."""
    low, high = law.support()
    counts = np.arange(low, min(high, LARGEST_COUNT) + 1).astype(int)
    masses = law.logpmf(counts)
    below = np.logaddexp.accumulate(masses)
    above = np.append(np.logaddexp.accumulate(masses[::-1])[::-1][1:], -np.inf)
    if high > LARGEST_COUNT and masses[-1] > -200:  # The sum is cut short in a heavy tail.
        counts, above = counts[:50], np.log(-np.expm1(np.minimum(below[:50], 0)))
    picks = [int(np.argmax(is_past)) for is_past in (below > np.log(0.4), below > -20, above < -20)]
    for i in dict.fromkeys([*picks, 0, min(len(counts) - 1, 2000)]):
        yield int(counts[i]), masses[i], min(below[i], 0), min(above[i], 0)


def log_mass(law: Any, y: float, end: float) -> float:
    """The mass between y and an end of the support, by quadrature, since SciPy's tails cancel."""
    peak = law.logpdf(y)
    step = np.sign(end - y) * 1e-3 * min(law.ppf(0.6) - law.ppf(0.4), abs(end - y))
    edges = [y + step * 4.0**k for k in range(250) if abs(step) * 4.0**k < abs(end - y)]
    total = 0.0
    for a, b in zip([y, *edges], [*edges, end], strict=True):
        part = integrate.quad(lambda x: np.exp(law.logpdf(x) - peak), a, b, epsabs=0, epsrel=1e-12)
        total += abs(part[0])
        if abs(part[0]) < 1e-17 * total:
            break
    return float(peak + np.log(total))


def real_rows(name: str, law: Any) -> Iterator[Numbers]:
    """Points at the centre and in each tail."""
    low, high = law.support()
    if name == "von_mises":
        low, high = -np.pi, np.pi
        points = [law.mean() + x for x in (0.05, -0.2, 1.0, -2.0)]
    else:
        masses = TAIL_MASSES[:2] if name in ("skew_normal", "exp_mod_normal") else TAIL_MASSES
        points = [law.ppf(0.37), law.ppf(0.501), *law.ppf(masses[1:]), *law.isf(masses[::2])]
        points += [law.mean() + 25 * side * law.std() for side in (-1, 1) if "normal" in name]
    for y in dict.fromkeys(float(f"{point:.4g}") for point in points):
        if low < y < high and np.isfinite(law.logpdf(y)):
            is_left = y < law.median()
            lesser = log_mass(law, y, low if is_left else high)
            tails = (lesser, np.log1p(-np.exp(lesser)))
            yield y, law.logpdf(y), *(tails if is_left else tails[::-1])


def record_distributions() -> None:
    """Writes `name | outcome and parameters | log density, log cdf, log ccdf`."""
    lines = []
    for name, family, parameter_sets in DISTRIBUTIONS:
        for parameters in parameter_sets:
            law = family(*parameters)
            for y, *values in count_rows(law) if hasattr(law, "pmf") else real_rows(name, law):
                arguments = " ".join(map(repr, (y, *parameters)))
                lines.append(f"{name} | {arguments} | {' '.join(f'{v:.13g}' for v in values)}\n")
    (HERE / "distributions.txt").write_text("".join(lines))


def stanli_at_test_point(code: str, data: str) -> list[float]:
    """The log density and then its gradient, at the point that `programs.rs` uses."""
    model = stanli.Model(stan_code=code, data=data)
    i = np.arange(model.n_unconstrained)
    log_density, gradient = model.log_prob_grad(0.11 + 0.05 * (i % 7) - 0.15 * (i % 3))
    return [log_density, *gradient]


def record_expressions() -> None:
    """Puts after each expression its entries' weighted sum, as `weigh.stan` defines it.

    Where stanli lacks a function or gets it wrong, `//` leads the same value in other terms.
    """
    path = HERE / "expressions.txt"
    variables, cases = path.read_text().split("\n\n")
    lines = []
    for line in cases.splitlines():
        case = line.split(" => ")[0]
        code = f"""functions {{ {(HERE / "weigh.stan").read_text()} }}
            transformed data {{ {variables} real value = weigh({case.split(" // ")[-1]}); }}
            parameters {{ real unused; }} model {{ target += value + 0 * unused; }}"""
        lines.append(f"{case} => {stanli_at_test_point(code, '{}')[0]:.13g}\n")
    path.write_text(f"{variables}\n\n{''.join(lines)}")


def record_programs() -> None:
    """Ends each program with a comment that holds its log density and gradient."""
    for path in sorted(HERE.glob("programs/*.stan")):
        code = path.read_text().split("// stanli: ")[0]
        values = stanli_at_test_point(code, json.dumps(json.loads(code.split("// data: ")[1])))
        path.write_text(f"{code}// stanli: {' '.join(f'{v:.12g}' for v in values)}\n")


if __name__ == "__main__":
    with np.errstate(all="ignore"):
        record_distributions()
    record_expressions()
    record_programs()

// A generalised Pareto tail, whose support depends on its parameters.
functions {
  real gpd_lpdf(vector y, real k, real sigma) {
    if (k < 0 && max(y) > -sigma / k) reject("outside the support: k = ", k);
    if (abs(k) > 1e-15) return -(1 + 1 / k) * sum(log1p(y * (k / sigma))) - rows(y) * log(sigma);
    return -sum(y) / sigma - rows(y) * log(sigma);
  }
}
data {
  int N;
  vector<lower=0>[N] y;
}
parameters {
  real<lower=0> sigma;
  real<lower=-sigma / max(y)> k;
}
model {
  y ~ gpd(k, sigma);
  y ~ gumbel(k, sigma);
}
// data: {"N":6,"y":[1.67,0.82,0.29,0.24,2.07,2.3]}
// stanli: -16.5221066649 -2.25841284744 1.16070599011

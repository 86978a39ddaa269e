// A truncated Dirichlet process mixture.
data {
  int N, K;
  array[N] real y;
}
parameters {
  vector<lower=0, upper=1>[K - 1] v;
  ordered[K] mu;
  real<lower=0> alpha;
}
transformed parameters {
  simplex[K] w = append_row(v, 1) .* exp(cumulative_sum(append_row(0, log1m(v))));
}
model {
  v ~ beta(1, alpha);
  for (obs in y) {
    vector[K] lp;
    for (k in 1:K) lp[k] = normal_lpdf(obs | mu[k], 1);
    target += log_sum_exp(log(w) + lp);
  }
}
// data: {"N":6,"K":3,"y":[0.13,-0.13,0.64,0.1,-0.54,0.36]}
// stanli: -10.4952942507 1.35002257621 0.458895637603 -0.947653807459 -1.0699800499 0.519560208887 1.46265329868

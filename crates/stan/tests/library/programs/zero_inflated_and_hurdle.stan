// Zero inflation and a hurdle, each as a user's distribution.
functions {
  real inflated_lpmf(int y, real eta, real phi, real zero) {
    real count = bernoulli_logit_lpmf(0 | zero) + neg_binomial_2_log_lpmf(y | eta, phi);
    return y == 0 ? log_sum_exp(bernoulli_logit_lpmf(1 | zero), count) : count;
  }
}
data {
  int N;
  array[N] int y;
  vector[N] x;
}
parameters {
  real a, b, zero;
  real<lower=0> phi;
  real<lower=0, upper=1> hurdle;
}
model {
  for (n in 1:N) {
    y[n] ~ inflated(a + b * x[n], phi, zero);
    (y[n] == 0) ~ bernoulli(hurdle);
    if (y[n] > 0) y[n] ~ poisson(exp(a * x[n])) T[1, ];
  }
}
// data: {"y":[0,3,0,1,7,2],"N":6,"x":[0.13,-0.13,0.64,0.1,-0.54,0.36]}
// stanli: -22.6474009382 1.15179613445 -1.83354184313 -1.52091214063 0.45960685948 -1.31931907644

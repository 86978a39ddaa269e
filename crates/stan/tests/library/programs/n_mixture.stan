// Repeated counts, with abundance summed out.
data {
  int R, J, K;
  array[R, J] int<lower=0> y;
  vector[R] cover;
}
parameters {
  real a0, a1, b0;
}
model {
  vector[R] log_lambda = a0 + a1 * cover;
  for (i in 1:R) {
    int most = max(y[i]);
    vector[K - most + 1] lp;
    for (n in most:K) {
      lp[n - most + 1] = poisson_log_lpmf(n | log_lambda[i]) + binomial_logit_lpmf(y[i] | n, b0);
    }
    target += log_sum_exp(lp);
  }
  [a0, a1, b0] ~ logistic(0, 1);
}
generated quantities {
  array[R] int N = poisson_log_rng(a0 + a1 * cover);
  array[R] int counted = binomial_rng(N, inv_logit(b0));
  int total = sum(N);
}
// data: {"K":12,"R":3,"J":4,"y":[[5,3,3,1],[1,0,0,0],[1,4,3,5]],"cover":[1.3,0.95,-0.7]}
// stanli: -34.008086333 8.53457129372 2.38741308943 3.20861821594

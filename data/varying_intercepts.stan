// A regression with an intercept for each group. The table's columns fill group, x and y, and its
// rows fill N. It was simulated with mu = 1, tau = 0.8, beta = 0.5 and sigma = 1.
data {
  int<lower=1> N;
  array[N] int<lower=1> group;
  vector[N] x;
  vector[N] y;
}
transformed data {
  int J = max(group);
}
parameters {
  real mu;
  real<lower=0> tau;
  vector<offset=mu, multiplier=tau>[J] alpha;
  real beta;
  real<lower=0> sigma;
}
model {
  mu ~ normal(0, 5);
  tau ~ normal(0, 2);
  alpha ~ normal(mu, tau);
  beta ~ normal(0, 2);
  sigma ~ exponential(1);
  y ~ normal(alpha[group] + beta * x, sigma);
}
generated quantities {
  real alpha_new = normal_rng(mu, tau);  // the intercept of a group not yet seen
}

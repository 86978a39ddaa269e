// A mixture of normals, in which the component z[n] of each observation is a discrete parameter.
data {
  int<lower=1> N;
  int<lower=1> K;
  vector[N] y;
}
parameters {
  simplex[K] weight;
  ordered[K] mu;
  real<lower=0> sigma;
  array[N] int<lower=1, upper=K> z;
}
model {
  weight ~ dirichlet(rep_vector(2, K));
  mu ~ normal(0, 5);
  sigma ~ lognormal(0, 0.5);
  z ~ categorical(weight);
  y ~ normal(mu[z], sigma);
}

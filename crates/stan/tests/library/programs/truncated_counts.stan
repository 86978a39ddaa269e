// Counts and waiting times that are seen only within limits.
data {
  int N;
  array[N] int y;
  vector<lower=0.5, upper=3>[N] wait;
}
parameters {
  real<lower=0> mu, phi;
  real<lower=0, upper=1> p;
}
model {
  y ~ poisson(mu) T[2, 6];
  y[1] ~ neg_binomial_2(mu, phi) T[1, ];
  y[2] ~ binomial(8, p) T[, 5];
  y[3] ~ beta_binomial(8, mu, phi) T[1, 7];
  wait ~ exponential(mu) T[0.5, 3];
  wait[1] ~ cauchy(mu, phi) T[0, ];
  wait[2] ~ logistic(mu, phi) T[p / 2, 3 + p];
}
// data: {"y":[2,3,5,4,2,6],"N":6,"wait":[2.04,1.27,0.79,0.73,2.41,2.62]}
// stanli: -19.007285618 6.59632486979 0.754522081378 -0.443889555215

// Oral doses superposed, with effects by subject.
functions {
  real concentration(real t, real ka, real ke, real volume) {
    return t <= 0 ? 0 : ka / (volume * (ka - ke)) * (exp(-ke * t) - exp(-ka * t));
  }
}
data {
  int N, J;
  array[N] real times;
  array[N] int<lower=1, upper=J> subject;
  vector<lower=0>[N] y;
}
parameters {
  real<lower=0> ke, omega, sigma;
  real<lower=ke> ka;
  real mu;
  vector<offset=mu, multiplier=omega>[J] log_volume;
}
model {
  log_volume ~ normal(mu, omega);
  for (n in 1:N) {
    real total = 0;
    for (dose in {0, 6}) total += concentration(times[n] - dose, ka, ke, exp(log_volume[subject[n]]));
    y[n] ~ gamma(inv_square(sigma), inv_square(sigma) / total);
  }
}
// data: {"times":[0.5,1,2,4,6.5,9],"N":6,"J":4,"subject":[4,3,3,2,2,1],"y":[0.24,2.07,2.3,1.6,1.88,1.45]}
// stanli: -208.322015216 -759.720632776 -68.6553109869 397.26366864 -82.5048568084 -217.910836868 -32.9551287996 -167.31466725 -20.8884104581 0.767329319292

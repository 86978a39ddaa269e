// A state-space model of a fishery, with a floor on biomass.
data {
  int N;
  vector<lower=0>[N] catches, index;
}
parameters {
  real<lower=0.01, upper=1.2> r;
  real<lower=2> K;
  real<lower=0> q, sigma, tau;
  vector<lower=0>[N] P;
}
model {
  vector[N] expected = ones_vector(N);
  for (t in 2:N) expected[t] = fmax(P[t - 1] + r * P[t - 1] * (1 - P[t - 1]) - catches[t - 1] / K, 0.3);
  P ~ lognormal(log(expected), sigma);
  index ~ lognormal(log(q * K * P), tau);
  {square(sigma), square(tau)} ~ inv_gamma(3, 0.5);
  target += log(2 * sigma) + log(2 * tau);
}
// data: {"N":6,"catches":[1.67,0.82,0.29,0.24,2.07,2.3],"index":[1.6,1.88,1.45,2.35,2.08,0.21]}
// stanli: -20.6715665615 -0.279304487472 0.467675799874 -2.76346056674 -9.71444582096 -4.89508619096 -0.0206443311312 -1.35845812841 -0.591053348409 0.113860030777 -0.422067589231 -2.61722745376

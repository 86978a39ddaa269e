// Ordered responses with subject effects, and the probabilities written out.
data {
  int N, J;
  array[N] int<lower=1, upper=4> y;
  array[N] int<lower=1, upper=J> subject;
  vector[N] treated;
}
parameters {
  ordered[3] cuts;
  real effect;
  real<lower=0> sigma;
  vector<multiplier=sigma>[J] u;
}
model {
  u ~ normal(0, sigma);
  for (n in 1:N) {
    vector[3] above = inv_logit(effect * treated[n] + u[subject[n]] - cuts);
    y[n] ~ categorical(append_row(1, above) - append_row(above, 0));
  }
  y ~ ordered_logistic(effect * treated, cuts);
}
// data: {"N":6,"J":4,"y":[4,3,3,2,2,1],"subject":[1,1,1,4,3,4],"treated":[1.3,0.95,-0.7,-1.27,-0.62,0.04]}
// stanli: -19.2737847477 -4.84695023839 -0.0746289078133 2.36672774878 0.655582310382 1.11890946854 2.33765512482 -0.41 0.473509205311 0.19435336241

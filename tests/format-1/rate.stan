data {
  int N;
  array[N] int y;
}
parameters {
  real<lower=0> rate;
}
model {
  y[1:3] ~ poisson(rate);
  target += -log(rate);
}

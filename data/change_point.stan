// Yearly counts whose rate changes once. `change`, the first year at the late rate, is discrete.
data {
  int<lower=1> T;
  array[T] int<lower=0> count;
}
parameters {
  real<lower=0> early;
  real<lower=0> late;
  int<lower=1, upper=T> change;
}
model {
  early ~ exponential(0.5);
  late ~ exponential(0.5);
  for (t in 1:T) {
    count[t] ~ poisson(t < change ? early : late);
  }
}

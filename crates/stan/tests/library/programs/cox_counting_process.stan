// Proportional hazards as Poisson increments, with the risk sets made from the data.
data {
  int N, T;
  array[N] real exit;
  array[N] int<lower=0, upper=1> failed;
  array[T + 1] real times;
  array[N] real z;
}
transformed data {
  array[N, T] int at_risk, events;
  for (i in 1:N) for (j in 1:T) {
    at_risk[i, j] = exit[i] >= times[j];
    events[i, j] = at_risk[i, j] * failed[i] * (times[j + 1] > exit[i]);
  }
}
parameters {
  real beta;
  array[T] real<lower=0> increment;
}
model {
  for (j in 1:T) {
    increment[j] ~ gamma(0.1 * (times[j + 1] - times[j]) * 0.001, 0.001);
    for (i in 1:N) if (at_risk[i, j]) target += poisson_lpmf(events[i, j] | exp(beta * z[i]) * increment[j]);
  }
}
// data: {"N":5,"T":3,"times":[1,2,3,4],"exit":[1,3.5,2,2,4],"failed":[1,1,1,0,0],"z":[0.1,-0.54,0.36,1.3,0.95]}
// stanli: -11.6855521845 -5.54635491537 -4.31142072725 -2.88192277624 -1.66312668098

// Recaptures summarised by release, with cell probabilities as products over slices.
data {
  int T;
  array[T - 1, T] int m;
}
parameters {
  vector<lower=0, upper=1>[T - 1] phi, p;
}
transformed parameters {
  array[T - 1] simplex[T] cell = rep_array(zeros_vector(T), T - 1);
  for (t in 1:T - 1) {
    for (j in t:T - 1) cell[t, j] = prod(phi[t:j]) * prod(1 - p[t:j]) * p[j] / (1 - p[j]);
    cell[t, T] = 1 - sum(cell[t, :T - 1]);
  }
}
model {
  for (t in 1:T - 1) m[t] ~ multinomial(cell[t]);
}
generated quantities {
  real discrepancy = 0;
  for (t in 1:T - 1) {
    array[T] int again = multinomial_rng(cell[t], sum(m[t]));
    discrepancy += squared_distance(sqrt(to_vector(again)), sqrt(sum(m[t]) * cell[t]));
  }
}
// data: {"T":4,"m":[[5,2,1,9],[0,6,2,7],[0,0,4,8]]}
// stanli: -52.7118791415 1.1932780154 3.2281425207 1.93178179253 -0.897174478634 0.690004751226 1.72147111299

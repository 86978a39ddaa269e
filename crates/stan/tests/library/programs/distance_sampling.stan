// Half-normal detection in distance bands, with data augmentation.
data {
  int K, M;
  array[K] int y;
}
transformed data {
  vector[K + 1] edges = linspaced_vector(K + 1, 0, 2);
}
parameters {
  real<lower=0> sigma;
  real<lower=0, upper=1> psi;
}
model {
  vector[K] cell = sigma * sqrt(pi() / 2) / 2
                   * (erf(tail(edges, K) / (sigma * sqrt2())) - erf(head(edges, K) / (sigma * sqrt2())));
  append_array(y, {M - sum(y)}) ~ multinomial(append_row(psi * cell, 1 - psi * sum(cell)));
  sigma ~ normal(1, 1) T[0, ];
}
// data: {"K":4,"y":[9,6,3,1],"M":40}
// stanli: -53.5735789544 3.25277005639 4.39920436078

// Missing values as parameters, merged with the data by index.
data {
  int N, N_mis;
  array[N_mis] int missing;
  array[N - N_mis] int seen;
  vector[N - N_mis] x_seen;
  vector<lower=0, upper=1>[N] y;
}
parameters {
  vector[N_mis] x_missing;
  real a, b;
  real<lower=0> kappa;
}
model {
  vector[N] x;
  x[seen] = x_seen;
  x[missing] = x_missing;
  x ~ skew_normal(0, 1, a);
  y ~ beta_proportion(inv_logit(a + b * x), kappa);
}
// data: {"N":6,"N_mis":2,"missing":[2,5],"seen":[1,3,4,6],"x_seen":[0.13,-0.13,0.64,0.1],"y":[0.76,0.85,0.59,0.69,0.54,0.87]}
// stanli: -1.47084075908 -0.0398285976408 -0.0549124383472 2.70947295586 0.263909864408 3.78735938275

// Parts switched off by sizes of zero.
data {
  int N, K, N_new, has_intercept, has_nu;
  matrix[N, K] X;
  matrix[N_new, K] X_new;
  vector[N] y;
}
parameters {
  vector[K] beta;
  array[has_intercept] real alpha;
  array[has_nu ? 1 : 0] real<lower=1> nu;
  real<lower=0> sigma;
}
model {
  vector[N] eta = K > 0 ? X * beta : zeros_vector(N);
  if (has_intercept) eta += alpha[1];
  beta ~ normal(0, 1);
  nu ~ gamma(2, 0.1);
  if (has_nu) y ~ student_t(nu[1], eta, sigma);
  else y ~ normal(eta, sigma);
}
generated quantities {
  array[N_new] real y_new = normal_rng(X_new * beta, sigma);
}
// data: {"K":0,"has_intercept":1,"has_nu":0,"N_new":0,"N":6,"X":[[],[],[],[],[],[]],"X_new":[],"y":[0.13,-0.13,0.64,0.1,-0.54,0.36]}
// stanli: -0.453841853402 -0.0980198673307 -4.1923162932

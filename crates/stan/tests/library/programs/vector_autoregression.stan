// Several series with correlated shocks.
data {
  int T, K;
  array[T] vector[K] y;
}
parameters {
  matrix[K, K] A;
  corr_matrix[K] Omega;
  vector<lower=0>[K] tau;
}
model {
  array[T - 1] vector[K] mu;
  for (t in 2:T) mu[t - 1] = A * y[t - 1];
  to_vector(A) ~ double_exponential(0, 1);
  target += lkj_corr_lpdf(Omega | 2);
  target += multi_student_t_lpdf(y[2:] | 5, mu, quad_form_diag(Omega, tau));
}
// data: {"T":6,"K":3,"y":[[0.13,-0.13,0.64],[0.1,-0.54,0.36],[1.3,0.95,-0.7],[-1.27,-0.62,0.04],[-2.33,-0.22,-1.25],[-0.73,-0.54,-0.32]]}
// stanli: -22.3217043971 -1.51809222466 -0.731216097645 6.44416350113 -1.67569773762 -1.69095349323 0.936059747248 -0.575584733608 1.82624839044 2.78968267026 0.67182923668 0.171200237943 -0.813936940716 -0.353135948418 -2.57677957292 0.204557836309

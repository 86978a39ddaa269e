// Correlated group effects with group-level predictors.
data {
  int N, K, J;
  array[N] int<lower=1, upper=J> group;
  matrix[N, K] x;
  matrix[2, J] u;
  vector[N] y;
}
parameters {
  matrix[K, J] z;
  cholesky_factor_corr[K] L;
  vector<lower=0, upper=pi() / 2>[K] angle;
  matrix[K, 2] gamma;
  real<lower=0> sigma;
}
transformed parameters {
  matrix[J, K] beta = (gamma * u + diag_pre_multiply(2.5 * tan(angle), L) * z)';
}
model {
  to_vector(z) ~ std_normal();
  L ~ lkj_corr_cholesky(2);
  y ~ normal(rows_dot_product(beta[group], x), sigma);
}
generated quantities {
  corr_matrix[K] Omega = multiply_lower_tri_self_transpose(L);
  vector[K] fresh = multi_normal_rng(zeros_vector(K), quad_form_diag(Omega, tan(angle)));
}
// data: {"N":6,"K":3,"J":4,"group":[4,3,3,2,2,1],"x":[[0.1,-0.54,0.36],[1.3,0.95,-0.7],[-1.27,-0.62,0.04],[-2.33,-0.22,-1.25],[-0.73,-0.54,-0.32],[0.41,1.04,-0.13]],"u":[[1.37,-0.67,0.35,0.9],[0.09,-0.74,-0.92,-0.46]],"y":[0.22,-1.01,-0.21,-0.16,0.54,0.21]}
// stanli: -8.86685384677 -0.741949562935 -0.826870940691 0.183453457807 -7.91991275093 -0.998544996341 -2.74853989456 -10.9060484278 -5.72389648735 2.9046893869 -0.206036957884 -0.461652886149 0.185990811016 -4.19797383218 -0.677106614413 0.137775002176 -4.42030287073 -0.835204745052 -0.235807816995 0.21902823524 -0.936632010374 1.33545812782 4.68077963755 2.39477737069 -0.276243765764 3.0350844452

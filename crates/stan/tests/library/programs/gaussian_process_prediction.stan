// A marginal Gaussian process, and draws at new points.
data {
  int N, M;
  array[N] real x;
  array[M] real x_new;
  vector[N] y;
}
parameters {
  real<lower=0> rho, alpha, sigma;
}
transformed parameters {
  matrix[N, N] L = cholesky_decompose(add_diag(gp_matern32_cov(x, alpha, rho), square(sigma)));
}
model {
  rho ~ inv_gamma(5, 5);
  y ~ multi_normal_cholesky(zeros_vector(N), L);
}
generated quantities {
  matrix[N, M] V = mdivide_left_tri_low(L, gp_matern32_cov(append_array(x, x_new), alpha, rho)[:N, N + 1:]);
  vector[M] f = multi_normal_rng(V' * mdivide_left_tri_low(L, y),
                                 add_diag(gp_matern32_cov(x_new, alpha, rho) - crossprod(V), 1e-8));
}
// data: {"N":6,"M":4,"x":[0.13,-0.13,0.64,0.1,-0.54,0.36],"x_new":[1.3,0.95,-0.7,-1.27],"y":[-0.62,0.04,-2.33,-0.22,-1.25,-0.73]}
// stanli: -8.26491822082 -0.428398384083 0.729395089832 -0.173372364131

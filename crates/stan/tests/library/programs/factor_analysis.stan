// Loadings that are lower triangular with a positive diagonal.
data {
  int N, P, D;
  array[N] row_vector[P] y;
}
parameters {
  cholesky_factor_cov[P, D] L;
  vector<lower=0>[P] psi;
}
model {
  for (d in 1:D) L[d:, d] ~ cauchy(0, 2);
  y ~ multi_normal(zeros_row_vector(P), add_diag(tcrossprod(L), psi));
}
// data: {"P":4,"D":2,"N":6,"y":[[0.13,-0.13,0.64,0.1],[-0.54,0.36,1.3,0.95],[-0.7,-1.27,-0.62,0.04],[-2.33,-0.22,-1.25,-0.73],[-0.54,-0.32,0.41,1.04],[-0.13,1.37,-0.67,0.35]]}
// stanli: -10.8225818453 -1.18321310899 0.258671378609 -1.09587453018 0.298367754728 0.00771704149951 0.0784865640554 -0.894123083569 0.248584318291 0.0110398601297 -0.408755396691 -0.847507561329

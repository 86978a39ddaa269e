// A proper conditional autoregression, with its determinant from eigenvalues of the data.
functions {
  real car_lpdf(vector phi, real tau, real alpha, matrix W, vector degree, vector lambda) {
    return 0.5 * (rows(phi) * log(tau) + sum(log1m(alpha * lambda))
                  - tau * (dot_product(degree, square(phi)) - alpha * quad_form(W, phi)));
  }
}
data {
  int N;
  matrix<lower=0, upper=1>[N, N] W;
  array[N] int<lower=0> y;
}
transformed data {
  vector[N] degree = W * ones_vector(N);
  vector[N] lambda = eigenvalues_sym(quad_form(W, diag_matrix(inv_sqrt(degree))));
}
parameters {
  vector[N] phi;
  real<lower=0> tau;
  real<lower=0, upper=1> alpha;
}
model {
  phi ~ car(tau, alpha, W, degree, lambda);
  y ~ poisson_log(phi);
}
// data: {"N":4,"W":[[0,1,1,0],[1,0,1,0],[1,1,0,1],[0,0,1,0]],"y":[5,3,3,1]}
// stanli: -4.91319447617 3.57720131235 1.97856667189 2.63257082137 -0.656434666893 2.91175626452 -0.213737284007

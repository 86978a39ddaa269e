/* Every construct of the language, each at least once. */
functions {
  int is_odd(int n);
  int is_even(int n) { return n == 0 ? 1 : is_odd(n - 1); }
  int is_odd(int n) { if (n == 0) return 0; else return is_even(n - 1); }
  real twice(real x) { return 2 * x; }
  vector twice(vector x) { return 2 * x; }
  int twice(int x) { return 2 * x; }
  real first(data array[,] real x) { while (1) { if (size(x)) return x[1, 1]; } }
  real never(real x) { reject("x = ", x); }
  real wide_lpdf(real y, real s) { return normal_lupdf(y | 0, 10 * s); }
  real wide_lcdf(real y, real s) { return normal_lcdf(y | 0, 10 * s); }
  real wide_lccdf(real y, real s) { return log1m_exp(wide_lcdf(y | s)); }
  real wide_rng(real s) { return normal_rng(0, 10 * s); }
  real part_lpmf(array[] int y, int from, int to, vector eta) {
    return poisson_log_lupmf(y | eta[from:to]);
  }
  vector job(vector shared, vector own, array[] real x, array[] int n) { return shared + own; }
  void prior_lp(real x) { x ~ std_normal(); target += 0 * target(); return; }
  real positive_jacobian(real x) { jacobian += x; return exp(x); }
}
data {
  int<lower=0> N, T;
  array[N] int<lower=0, upper=T * 2> n;
  array[N, T] real<lower=-1., upper=1_000.5e-1> x;
  vector[N] floors;
  matrix<upper=.5>[N, T] X;;
}
transformed data {
  int half = N %/% 2, odd = N % 2;
  real noise = wide_rng(1);
  array[2] real mixed = {1, 2.5};
  array[N] real promoted = n;
  matrix[2, 2] M = [[1, 2], [3.0, -+4]];
  vector[N] own = zeros_vector(rows(own));
  row_vector[0] empty = [];
  for (row in x) for (value in row) { if (value < 0) continue; else if (value > 9) break; }
  while (half > 0 && !odd || 0) half -= 1;
  if (N<-1) fatal_error("impossible");
  print("M = ", M \ M[:, 1], M[1] / M, M' .^ 2);
}
parameters {
  real<lower=0> sigma;
  real<upper=sigma, lower=-sigma> beta;
  vector<lower=floors>[N] eta;
  row_vector<multiplier=sigma, offset=beta>[T] gamma;
  array[2] simplex[3] a;
  unit_vector[3] b; sum_to_zero_vector[3] c; ordered[3] d; positive_ordered[3] e;
  cholesky_factor_corr[2] f; cholesky_factor_cov[2] g; cholesky_factor_cov[3, 2] h;
  corr_matrix[2] i; cov_matrix[2] j; sum_to_zero_matrix[2, 3] k;
  row_stochastic_matrix[2, 3] l; column_stochastic_matrix[2, 3] m;
}
transformed parameters {
  real<lower=0> tau = positive_jacobian(beta);
  matrix[N, T] Z = X;
  jacobian += eta;
  { int local = 1; Z[local][2:] .*= gamma[:T - 1]; Z[n, ] ./= X; Z[, 1] *= 2; }
}
model {
  prior_lp(beta);
  {beta, sigma} ~ normal(0, 1);
  profile("likelihood") {
    n ~ poisson(exp(eta)) T[1, ];
    beta ~ wide(first(x)) T[-sigma, sigma];
    log(sigma) ~ student_t(3, 0, 1) T[, 2];
  }
  target += reduce_sum(part_lupmf, n, 1, eta);
  target += map_rect(job, b, a, x, {n, n});
  target += std_normal_lpdf(c) + std_normal_lpdf(d |) + dirichlet_lupdf(a | e);
  ;
}
generated quantities {
  array[N] int replicated = poisson_log_rng(eta);
  array[2] vector[3] draws = multi_normal_rng(a, diag_matrix(e));
  int doubled = twice(N);
  real from_parameters = first({{beta}});
}

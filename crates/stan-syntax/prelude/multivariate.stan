// Distributions of vectors and matrices. Each is stated for Cholesky factors.

// Half the log determinant of L L'.
real log_diagonal__(matrix L) { return sum(log(diagonal(L))); }

// The squared Mahalanobis distance under L L'.
real mahalanobis__(vector y, vector mu, matrix L) {
  same_size__(rows(y), rows(mu)); same_size__(rows(y), rows(L));
  not_nan__(y); finite__(mu); cholesky_factor__(L);
  return dot_self(mdivide_left_tri_low(L, y - mu));
}

vector std_normals_rng__(int K) {
  vector[K] z;
  for (k in 1:K) z[k] = std_normal_rng();
  return z;
}

real multi_normal_cholesky_lpdf(vector y, vector mu, matrix L) {
  int K = rows(y);
  real distance = mahalanobis__(y, mu, L);
  return -0.5 * distance - log_diagonal__(L) - 0.5 * K * log(2 * pi());
}
vector multi_normal_cholesky_rng(vector mu, matrix L) {
  finite__(mu);
  return mu + L * std_normals_rng__(cols(L));
}

real multi_normal_lpdf(vector y, vector mu, matrix Sigma) {
  matrix[rows(Sigma), cols(Sigma)] L = cholesky_decompose(Sigma);
  return multi_normal_cholesky_lupdf(y | mu, L);
}
vector multi_normal_rng(vector mu, matrix Sigma) {
  return multi_normal_cholesky_rng(mu, cholesky_decompose(Sigma));
}

real multi_normal_prec_lpdf(vector y, vector mu, matrix Omega) {
  int K = rows(y);
  same_size__(K, rows(mu)); same_size__(K, rows(Omega)); not_nan__(y); finite__(mu);
  matrix[K, K] L = cholesky_decompose(Omega);
  return -0.5 * quad_form(Omega, y - mu) + log_diagonal__(L) - 0.5 * K * log(2 * pi());
}

real multi_student_t_cholesky_lpdf(vector y, real nu, vector mu, matrix L) {
  positive_finite__(nu);
  int K = rows(y);
  real distance = mahalanobis__(y, mu, L);
  return -0.5 * (nu + K) * log1p(distance / nu) - log_diagonal__(L)
         + log_rising__(0.5 * nu, 0.5 * K) - 0.5 * K * log(nu) - 0.5 * K * log(pi());
}
vector multi_student_t_cholesky_rng(real nu, vector mu, matrix L) {
  return multi_normal_cholesky_rng(mu, sqrt(nu / chi_square_rng(nu)) * L);
}

real multi_student_t_lpdf(vector y, real nu, vector mu, matrix Sigma) {
  matrix[rows(Sigma), cols(Sigma)] L = cholesky_decompose(Sigma);
  return multi_student_t_cholesky_lupdf(y | nu, mu, L);
}
vector multi_student_t_rng(real nu, vector mu, matrix Sigma) {
  return multi_student_t_cholesky_rng(nu, mu, cholesky_decompose(Sigma));
}

// Row k of y has covariance L L' / w[k].
real multi_gp_cholesky_lpdf(matrix y, matrix L, vector w) {
  same_size__(rows(y), rows(w)); positive_finite__(w);
  int K = rows(y), N = cols(y);
  row_vector[K] distances = columns_dot_self(mdivide_left_tri_low(L, y'));
  return -0.5 * distances * w + 0.5 * N * sum(log(w)) - K * log_diagonal__(L)
         - 0.5 * K * N * log(2 * pi());
}
real multi_gp_lpdf(matrix y, matrix Sigma, vector w) {
  return multi_gp_cholesky_lupdf(y | cholesky_decompose(Sigma), w);
}

// The Kalman filter, for y[:, t] ~ N(F' theta[t], V) and theta[t] ~ N(G theta[t - 1], W).
real gaussian_dlm_obs_lpdf(matrix y, matrix F, matrix G, matrix V, matrix W, vector m0, matrix C0) {
  int r = rows(y), n = rows(G), values = num_elements(y);
  symmetric__(V); symmetric__(W); cov_matrix__(C0);
  vector[n] m = m0;
  matrix[n, n] C = C0;
  real total = 0;
  for (t in 1:cols(y)) {
    m = G * m;
    C = quad_form_sym(C, G') + W;
    matrix[r, r] L = cholesky_decompose(quad_form_sym(C, F) + V);
    vector[r] z = mdivide_left_tri_low(L, y[:, t] - F' * m);
    matrix[r, n] gain = mdivide_left_tri_low(L, F' * C);
    total -= 0.5 * dot_self(z) + log_diagonal__(L);
    m += gain' * z;
    C -= crossprod(gain);
  }
  return total - 0.5 * values * log(2 * pi());
}
real gaussian_dlm_obs_lpdf(matrix y, matrix F, matrix G, vector V, matrix W, vector m0, matrix C0) {
  nonnegative__(V);
  return gaussian_dlm_obs_lupdf(y | F, G, diag_matrix(V), W, m0, C0);
}

// The log of the integral of det(R)^(eta - 1): Lewandowski, Kurowicka and Joe (2009), equation 16.
real lkj_log_volume__(int K, real eta) {
  real total = 0;
  for (j in 1:K - 1) {
    real shape = eta + 0.5 * (j - 1);
    total += j * ((2 * shape - 1) * log2() + lbeta(shape, shape));
  }
  return total;
}

// The sum over k from `first` of (power - k) log L[k, k], of which the Jacobians of L L' are made.
real graded_log_diagonal__(matrix L, int first, real power) {
  real total = 0;
  for (k in first:rows(L)) total += (power - k) * log(L[k, k]);
  return total;
}

real lkj_corr_cholesky_lpdf(matrix L, real eta) {
  positive__(eta); square__(L); cholesky_factor__(L);
  int K = rows(L);
  return graded_log_diagonal__(L, 2, K + 2 * eta - 2) - lkj_log_volume__(K, eta);
}
// From independent partial correlations, each a symmetric beta.
matrix lkj_corr_cholesky_rng(int K, real eta) {
  positive__(eta);
  matrix[K, K] L = rep_matrix(0, K, K);
  for (i in 1:K) {
    real left = 1;
    for (j in 1:i - 1) {
      real shape = eta + 0.5 * (K - 1 - j);
      real u = beta_rng(shape, shape);
      L[i, j] = (2 * u - 1) * sqrt(left);
      left *= 4 * u * (1 - u);
    }
    L[i, i] = sqrt(left);
  }
  return L;
}

real lkj_corr_lpdf(matrix y, real eta) {
  positive__(eta); corr_matrix__(y);
  int K = rows(y);
  return 2 * (eta - 1) * log_diagonal__(cholesky_decompose(y)) - lkj_log_volume__(K, eta);
}
matrix lkj_corr_rng(int K, real eta) { return tcrossprod(lkj_corr_cholesky_rng(K, eta)); }

void wishart_arguments__(matrix L_W, real nu, matrix L_S) {
  square__(L_W); square__(L_S); same_size__(rows(L_W), rows(L_S));
  greater__(nu, rows(L_S) - 1); cholesky_factor__(L_W); cholesky_factor__(L_S);
}
real wishart_log_volume__(int K, real nu) { return 0.5 * nu * K * log2() + lmgamma(K, 0.5 * nu); }

real wishart_cholesky_lpdf(matrix L_W, real nu, matrix L_S) {
  wishart_arguments__(L_W, nu, L_S);
  int K = rows(L_W);
  return graded_log_diagonal__(L_W, 1, nu) - 0.5 * sum(square(mdivide_left_tri_low(L_S, L_W)))
         - nu * log_diagonal__(L_S) - wishart_log_volume__(K, nu) + K * log2();
}
// Bartlett's decomposition.
matrix wishart_cholesky_rng(real nu, matrix L_S) {
  wishart_arguments__(L_S, nu, L_S);
  int K = rows(L_S);
  matrix[K, K] A = rep_matrix(0, K, K);
  for (k in 1:K) A[k:, k] = append_row(sqrt(chi_square_rng(nu - k + 1)), std_normals_rng__(K - k));
  return L_S * A;
}

real wishart_lpdf(matrix W, real nu, matrix Sigma) {
  int K = rows(W);
  matrix[K, cols(W)] L = cholesky_decompose(W);
  return wishart_cholesky_lupdf(L | nu, cholesky_decompose(Sigma))
         - graded_log_diagonal__(L, 1, K + 1) - K * log2();
}
matrix wishart_rng(real nu, matrix Sigma) {
  return tcrossprod(wishart_cholesky_rng(nu, cholesky_decompose(Sigma)));
}

real inv_wishart_cholesky_lpdf(matrix L_W, real nu, matrix L_S) {
  wishart_arguments__(L_W, nu, L_S);
  int K = rows(L_W);
  return graded_log_diagonal__(L_W, 1, -nu) - 0.5 * sum(square(mdivide_left_tri_low(L_W, L_S)))
         + nu * log_diagonal__(L_S) - wishart_log_volume__(K, nu) + K * log2();
}
matrix inv_wishart_cholesky_rng(real nu, matrix L_S) {
  matrix[rows(L_S), cols(L_S)] A = wishart_cholesky_rng(nu, identity_matrix(rows(L_S)));
  return cholesky_decompose(crossprod(mdivide_left_tri_low(A, L_S')));
}

real inv_wishart_lpdf(matrix W, real nu, matrix Sigma) {
  int K = rows(W);
  matrix[K, cols(W)] L = cholesky_decompose(W);
  return inv_wishart_cholesky_lupdf(L | nu, cholesky_decompose(Sigma))
         - graded_log_diagonal__(L, 1, K + 1) - K * log2();
}
matrix inv_wishart_rng(real nu, matrix Sigma) {
  return tcrossprod(inv_wishart_cholesky_rng(nu, cholesky_decompose(Sigma)));
}

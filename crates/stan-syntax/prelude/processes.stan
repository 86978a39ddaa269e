// Gaussian-process covariances and hidden Markov models.

matrix squared_distances__(array[] vector x1, array[] vector x2) {
  matrix[size(x1), size(x2)] d2;
  for (j in 1:size(x2)) for (i in 1:size(x1)) d2[i, j] = dot_self(x1[i] - x2[j]);
  return d2;
}
matrix squared_distances__(array[] real x1, array[] real x2) {
  return square(rep_matrix(to_vector(x1), size(x2)) - rep_matrix(to_row_vector(x2), size(x1)));
}
// With a length scale for each coordinate.
matrix squared_distances__(array[] vector x1, array[] vector x2, array[] real length_scale) {
  positive__(length_scale);
  vector[size(length_scale)] weights = inv_square(to_vector(length_scale));
  matrix[size(x1), size(x2)] d2;
  for (j in 1:size(x2)) for (i in 1:size(x1)) {
    d2[i, j] = dot_product(weights, square(x1[i] - x2[j]));
  }
  return d2;
}
// A point's distance from itself has no slope, though the square root's is infinite.
real root__(real d2) { return d2 == 0 ? 0.0 : sqrt(d2); }

// Each kernel, as a function of squared distance.
matrix exp_quad__(matrix d2, real sigma, real length_scale) {
  positive__(sigma); positive__(length_scale);
  return square(sigma) * exp(-0.5 / square(length_scale) * d2);
}
matrix exponential__(matrix d2, real sigma, real length_scale) {
  positive__(sigma); positive__(length_scale);
  return square(sigma) * exp(-1 / length_scale * root__(d2));
}
matrix matern32__(matrix d2, real sigma, real length_scale) {
  matrix[rows(d2), cols(d2)] r = sqrt(3) / length_scale * root__(d2);
  return (1 + r) .* exponential__(d2, sigma, length_scale / sqrt(3));
}
matrix matern52__(matrix d2, real sigma, real length_scale) {
  matrix[rows(d2), cols(d2)] r = sqrt(5) / length_scale * root__(d2);
  return (1 + r + square(r) / 3) .* exponential__(d2, sigma, length_scale / sqrt(5));
}
matrix periodic__(matrix d2, real sigma, real length_scale, real period) {
  positive__(period);
  return exp_quad__(4 * square(sin(pi() / period * root__(d2))), sigma, length_scale);
}

matrix gp_exp_quad_cov(array[] real x, real sigma, real l) {
  return exp_quad__(squared_distances__(x, x), sigma, l);
}
matrix gp_exp_quad_cov(array[] real x1, array[] real x2, real sigma, real l) {
  return exp_quad__(squared_distances__(x1, x2), sigma, l);
}
matrix gp_exp_quad_cov(array[] vector x, real sigma, real l) {
  return exp_quad__(squared_distances__(x, x), sigma, l);
}
matrix gp_exp_quad_cov(array[] vector x1, array[] vector x2, real sigma, real l) {
  return exp_quad__(squared_distances__(x1, x2), sigma, l);
}
matrix gp_exp_quad_cov(array[] vector x, real sigma, array[] real l) {
  return exp_quad__(squared_distances__(x, x, l), sigma, 1);
}
matrix gp_exp_quad_cov(array[] vector x1, array[] vector x2, real sigma, array[] real l) {
  return exp_quad__(squared_distances__(x1, x2, l), sigma, 1);
}

matrix gp_exponential_cov(array[] real x, real sigma, real l) {
  return exponential__(squared_distances__(x, x), sigma, l);
}
matrix gp_exponential_cov(array[] real x1, array[] real x2, real sigma, real l) {
  return exponential__(squared_distances__(x1, x2), sigma, l);
}
matrix gp_exponential_cov(array[] vector x, real sigma, real l) {
  return exponential__(squared_distances__(x, x), sigma, l);
}
matrix gp_exponential_cov(array[] vector x1, array[] vector x2, real sigma, real l) {
  return exponential__(squared_distances__(x1, x2), sigma, l);
}
matrix gp_exponential_cov(array[] vector x, real sigma, array[] real l) {
  return exponential__(squared_distances__(x, x, l), sigma, 1);
}
matrix gp_exponential_cov(array[] vector x1, array[] vector x2, real sigma, array[] real l) {
  return exponential__(squared_distances__(x1, x2, l), sigma, 1);
}

matrix gp_matern32_cov(array[] real x, real sigma, real l) {
  return matern32__(squared_distances__(x, x), sigma, l);
}
matrix gp_matern32_cov(array[] real x1, array[] real x2, real sigma, real l) {
  return matern32__(squared_distances__(x1, x2), sigma, l);
}
matrix gp_matern32_cov(array[] vector x, real sigma, real l) {
  return matern32__(squared_distances__(x, x), sigma, l);
}
matrix gp_matern32_cov(array[] vector x1, array[] vector x2, real sigma, real l) {
  return matern32__(squared_distances__(x1, x2), sigma, l);
}
matrix gp_matern32_cov(array[] vector x, real sigma, array[] real l) {
  return matern32__(squared_distances__(x, x, l), sigma, 1);
}
matrix gp_matern32_cov(array[] vector x1, array[] vector x2, real sigma, array[] real l) {
  return matern32__(squared_distances__(x1, x2, l), sigma, 1);
}

matrix gp_matern52_cov(array[] real x, real sigma, real l) {
  return matern52__(squared_distances__(x, x), sigma, l);
}
matrix gp_matern52_cov(array[] real x1, array[] real x2, real sigma, real l) {
  return matern52__(squared_distances__(x1, x2), sigma, l);
}
matrix gp_matern52_cov(array[] vector x, real sigma, real l) {
  return matern52__(squared_distances__(x, x), sigma, l);
}
matrix gp_matern52_cov(array[] vector x1, array[] vector x2, real sigma, real l) {
  return matern52__(squared_distances__(x1, x2), sigma, l);
}
matrix gp_matern52_cov(array[] vector x, real sigma, array[] real l) {
  return matern52__(squared_distances__(x, x, l), sigma, 1);
}
matrix gp_matern52_cov(array[] vector x1, array[] vector x2, real sigma, array[] real l) {
  return matern52__(squared_distances__(x1, x2, l), sigma, 1);
}

matrix gp_periodic_cov(array[] real x, real sigma, real l, real period) {
  return periodic__(squared_distances__(x, x), sigma, l, period);
}
matrix gp_periodic_cov(array[] real x1, array[] real x2, real sigma, real l, real period) {
  return periodic__(squared_distances__(x1, x2), sigma, l, period);
}
matrix gp_periodic_cov(array[] vector x, real sigma, real l, real period) {
  return periodic__(squared_distances__(x, x), sigma, l, period);
}
matrix gp_periodic_cov(array[] vector x1, array[] vector x2, real sigma, real l, real period) {
  return periodic__(squared_distances__(x1, x2), sigma, l, period);
}

matrix gp_dot_prod_cov(array[] vector x1, array[] vector x2, real sigma) {
  nonnegative__(sigma);
  matrix[size(x1), size(x2)] products;
  for (j in 1:size(x2)) for (i in 1:size(x1)) products[i, j] = dot_product(x1[i], x2[j]);
  return square(sigma) + products;
}
matrix gp_dot_prod_cov(array[] real x1, array[] real x2, real sigma) {
  nonnegative__(sigma);
  return square(sigma) + to_vector(x1) * to_row_vector(x2);
}
matrix gp_dot_prod_cov(array[] vector x, real sigma) { return gp_dot_prod_cov(x, x, sigma); }
matrix gp_dot_prod_cov(array[] real x, real sigma) { return gp_dot_prod_cov(x, x, sigma); }

// The forward algorithm. Column n holds the state's probabilities given observations 1 to n, and
// below them the log density of observation n given those before it.
matrix hmm_filtered__(matrix log_omega, matrix Gamma, vector rho) {
  int K = rows(log_omega);
  square__(Gamma); same_size__(rows(Gamma), K); same_size__(rows(rho), K); simplex__(rho);
  for (k in 1:K) simplex__(Gamma[k]');
  matrix[K + 1, cols(log_omega)] filtered;
  for (n in 1:cols(log_omega)) {
    // A whole number, so that it has no gradient to carry.
    real shift = round(max(log_omega[:, n]));
    vector[K] joint = exp(log_omega[:, n] - shift) .* (n == 1 ? rho : Gamma' * filtered[:K, n - 1]);
    filtered[:, n] = append_row(joint / sum(joint), shift + log(sum(joint)));
  }
  return filtered;
}
real hmm_marginal(matrix log_omega, matrix Gamma, vector rho) {
  return sum(hmm_filtered__(log_omega, Gamma, rho)[rows(rho) + 1]);
}
matrix hmm_hidden_state_prob(matrix log_omega, matrix Gamma, vector rho) {
  int K = rows(rho), N = cols(log_omega);
  matrix[K, N] p = hmm_filtered__(log_omega, Gamma, rho)[:K];
  vector[K] ahead = ones_vector(K);
  for (back in 1:N - 1) {
    int n = N - back;
    ahead = Gamma * (softmax(log_omega[:, n + 1]) .* ahead);
    ahead /= sum(ahead);
    p[:, n] = p[:, n] .* ahead / dot_product(p[:, n], ahead);
  }
  return p;
}
array[] int hmm_latent_rng(matrix log_omega, matrix Gamma, vector rho) {
  int K = rows(rho), N = cols(log_omega);
  matrix[K, N] p = hmm_filtered__(log_omega, Gamma, rho)[:K];
  array[N] int states;
  vector[K] ahead = ones_vector(K);
  for (back in 0:N - 1) {
    int n = N - back;
    states[n] = categorical_rng(p[:, n] .* ahead / dot_product(p[:, n], ahead));
    for (k in 1:K) if (states[n] == k) ahead = Gamma[:, k];
  }
  return states;
}

// Distributions over categories, ordered or not, and their counts.

// Written for an array, so that the probabilities are checked once.
real categorical_lpmf(array[] int y, vector theta) {
  bounded__(y, 1, rows(theta)); simplex__(theta);
  return sum(log(theta[y]));
}
real categorical_lpmf(int y, vector theta) { return categorical_lupmf({y} | theta); }
int categorical_rng(vector theta) {
  simplex__(theta);
  vector[rows(theta)] below = cumulative_sum(theta);
  real u = std_uniform_rng__() * below[rows(theta)];
  int y = 1;
  for (k in 2:rows(theta)) y += below[k - 1] <= u;
  return y;
}

real categorical_logit_lpmf(array[] int y, vector beta) {
  bounded__(y, 1, rows(beta)); finite__(beta);
  int n = size(y);
  return sum(beta[y]) - n * log_sum_exp(beta);
}
real categorical_logit_lpmf(int y, vector beta) { return categorical_logit_lupmf({y} | beta); }
int categorical_logit_rng(vector beta) { return categorical_rng(softmax(beta)); }

void cutpoints__(int k, real eta, vector c) {
  bounded__(k, 1, rows(c) + 1); finite__(eta); finite__(c); ordered__(c);
}
// The category in which the latent value falls.
int category_at__(real latent, vector c) {
  ordered__(c);
  int k = 1;
  for (cut in c) k += latent > cut;
  return k;
}

// inv_logit(b) - inv_logit(a) = inv_logit(b) inv_logit(-a) (1 - exp(a - b)).
real ordered_logistic_lpmf(int k, real eta, vector c) {
  cutpoints__(k, eta, c);
  real total = 0;
  if (k > 1) total -= log1p_exp(c[k - 1] - eta);
  if (k <= rows(c)) total -= log1p_exp(eta - c[k]);
  if (k > 1 && k <= rows(c)) total += log1m_exp(c[k - 1] - c[k]);
  return total;
}
int ordered_logistic_rng(real eta, vector c) { return category_at__(logistic_rng(eta, 1), c); }

// log(Phi(b) - Phi(a)), from whichever tail is smaller.
real log_normal_mass__(real a, real b) {
  return log_diff_exp(log_Phi__(a > 0 ? -a : b), log_Phi__(a > 0 ? -b : a));
}
real ordered_probit_lpmf(int k, real eta, vector c) {
  cutpoints__(k, eta, c);
  return k == 1 ? log_Phi__(c[1] - eta)
         : k > rows(c) ? log_Phi__(eta - c[k - 1])
         : log_normal_mass__(c[k - 1] - eta, c[k] - eta);
}
int ordered_probit_rng(real eta, vector c) { return category_at__(normal_rng(eta, 1), c); }

real log_multinomial_coefficient__(array[] int y) {
  nonnegative__(y);
  return lgamma(sum(y) + 1.0) - sum(lgamma(to_vector(y) + 1));
}
// A category that is never seen may have probability 0.
real counted__(array[] int y, vector log_p) {
  same_size__(size(y), rows(log_p));
  real total = 0;
  for (k in 1:size(y)) if (y[k] != 0) total += y[k] * log_p[k];
  return total;
}

real multinomial_lpmf(array[] int y, vector theta) {
  simplex__(theta); nonnegative__(y);
  return log_multinomial_coefficient__(y) + counted__(y, log(theta));
}
// Each count is binomial, given those before it.
array[] int multinomial_rng(vector theta, int N) {
  simplex__(theta); nonnegative__(N);
  vector[rows(theta)] beyond = reverse(cumulative_sum(reverse(theta)));
  array[rows(theta)] int y;
  int left = N;
  for (k in 1:rows(theta)) {
    y[k] = binomial_rng__(left, beyond[k] > 0 ? fmin(1, theta[k] / beyond[k]) : 0.0);
    left -= y[k];
  }
  return y;
}

real multinomial_logit_lpmf(array[] int y, vector gamma) {
  finite__(gamma); nonnegative__(y);
  return log_multinomial_coefficient__(y) + counted__(y, log_softmax(gamma));
}
array[] int multinomial_logit_rng(vector gamma, int N) {
  return multinomial_rng(softmax(gamma), N);
}

real dirichlet_multinomial_lpmf(array[] int y, vector alpha) {
  same_size__(size(y), rows(alpha)); nonnegative__(y); positive_finite__(alpha);
  real total = -log_multichoose__(sum(y), sum(alpha));
  for (k in 1:size(y)) total += log_multichoose__(y[k], alpha[k]);
  return total;
}
array[] int dirichlet_multinomial_rng(vector alpha, int N) {
  return multinomial_rng(dirichlet_rng(alpha), N);
}

real dirichlet_lpdf(vector theta, vector alpha) {
  same_size__(rows(theta), rows(alpha)); simplex__(theta); positive__(alpha);
  return lgamma(sum(alpha)) - sum(lgamma(alpha)) + sum(lmultiply(alpha - 1, theta));
}
vector dirichlet_rng(vector alpha) {
  vector[rows(alpha)] logs;
  for (k in 1:rows(alpha)) logs[k] = log_gamma_rng__(alpha[k]);
  return softmax(logs);
}

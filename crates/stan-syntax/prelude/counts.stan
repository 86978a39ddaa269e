// Distributions of counts. Their tails take any int: truncation asks just outside the support.

real bernoulli_lpmf(int n, real theta) {
  bounded__(n, 0, 1); probability__(theta);
  return n ? log(theta) : log1m(theta);
}
real bernoulli_lcdf(int n, real theta) {
  probability__(theta);
  return n < 0 ? negative_infinity() : n == 0 ? log1m(theta) : 0.0;
}
real bernoulli_lccdf(int n, real theta) {
  probability__(theta);
  return n < 0 ? 0.0 : n == 0 ? log(theta) : negative_infinity();
}
int bernoulli_rng(real theta) {
  probability__(theta);
  return std_uniform_rng__() < theta;
}

real bernoulli_logit_lpmf(int n, real alpha) {
  bounded__(n, 0, 1); not_nan__(alpha);
  return -log1p_exp(n ? -alpha : alpha);
}
int bernoulli_logit_rng(real alpha) { return bernoulli_rng(inv_logit(alpha)); }

// A count of 0 drops its term, whose other factor may be infinite.
real binomial_lpmf(int n, int N, real theta) {
  nonnegative__(N); bounded__(n, 0, N); probability__(theta);
  return lchoose(N, n) + (n == 0 ? 0.0 : n * log(theta)) + (n == N ? 0.0 : (N - n) * log1m(theta));
}
real binomial_lcdf(int n, int N, real theta) {
  probability__(theta);
  return binomial_lccdf(N - n - 1 | N, 1 - theta);
}
real binomial_lccdf(int n, int N, real theta) {
  nonnegative__(N); probability__(theta);
  return n < 0 ? 0.0 : n >= N ? negative_infinity() : log_inc_beta__(n + 1, N - n, theta);
}
int binomial_rng(int N, real theta) {
  nonnegative__(N); probability__(theta);
  return binomial_rng__(N, theta);
}

real binomial_logit_lpmf(int n, int N, real alpha) {
  nonnegative__(N); bounded__(n, 0, N); finite__(alpha);
  return lchoose(N, n) - (n == 0 ? 0.0 : n * log1p_exp(-alpha))
         - (n == N ? 0.0 : (N - n) * log1p_exp(alpha));
}

real beta_binomial_lpmf(int n, int N, real alpha, real beta) {
  nonnegative__(N); beta_shapes__(alpha, beta);
  if (n < 0 || n > N) return negative_infinity();
  return lchoose(N, n)
         + (log_rising__(alpha, n) + log_rising__(beta, N - n) - log_rising__(alpha + beta, N));
}
real beta_binomial_lcdf(int n, int N, real alpha, real beta) {
  nonnegative__(N); beta_shapes__(alpha, beta);
  if (n < 0) return negative_infinity();
  if (n >= N) return 0;
  vector[n + 1] masses;
  for (k in 0:n) masses[k + 1] = beta_binomial_lpmf(k | N, alpha, beta);
  return log_sum_exp(masses);
}
real beta_binomial_lccdf(int n, int N, real alpha, real beta) {
  return beta_binomial_lcdf(N - n - 1 | N, beta, alpha);
}
int beta_binomial_rng(int N, real alpha, real beta) {
  return binomial_rng(N, beta_rng(alpha, beta));
}

void urn__(int N, int a, int b) { nonnegative__(a); nonnegative__(b); bounded__(N, 0, a + b); }

real hypergeometric_lpmf(int n, int N, int a, int b) {
  urn__(N, a, b); bounded__(n, 0, a); bounded__(N - n, 0, b);
  return lchoose(a, n) + lchoose(b, N - n) - lchoose(a + b, N);
}
int hypergeometric_rng(int N, int a, int b) {
  urn__(N, a, b);
  int least = max(0, N - b);
  vector[min(N, a) - least + 1] masses;
  for (n in least:min(N, a)) masses[n - least + 1] = hypergeometric_lpmf(n | N, a, b);
  return least - 1 + categorical_logit_rng(masses);
}

real discrete_range_lpmf(int n, int l, int u) {
  at_least__(u, l);
  if (n < l || n > u) return negative_infinity();
  return -log(u + 1.0 - l);
}
real discrete_range_lcdf(int n, int l, int u) { return uniform_lcdf(n | l - 1.0, u); }
real discrete_range_lccdf(int n, int l, int u) { return uniform_lccdf(n | l - 1.0, u); }
int discrete_range_rng(int l, int u) { return min(u, to_int(floor(uniform_rng(l, u + 1.0)))); }

real poisson_lpmf(int n, real lambda) {
  nonnegative__(n); nonnegative__(lambda);
  return (n == 0 ? 0.0 : n * log(lambda)) - lambda - lgamma(n + 1.0);
}
real poisson_lcdf(int n, real lambda) {
  nonnegative__(lambda);
  return n < 0 ? negative_infinity() : gamma_lccdf(lambda | n + 1.0, 1);
}
real poisson_lccdf(int n, real lambda) {
  nonnegative__(lambda);
  return n < 0 ? 0.0 : gamma_lcdf(lambda | n + 1.0, 1);
}
// Stan's limit of 2^30 keeps the count an int.
int poisson_rng(real lambda) {
  bounded__(lambda, 0, 1073741824);
  return poisson_rng__(lambda);
}

real poisson_log_lpmf(int n, real alpha) {
  nonnegative__(n); not_nan__(alpha);
  return (n == 0 ? 0.0 : n * alpha) - exp(alpha) - lgamma(n + 1.0);
}
int poisson_log_rng(real alpha) { return poisson_rng(exp(alpha)); }

// log(choose(n + phi - 1, n)), which is 0 if n is.
real log_multichoose__(int n, real phi) {
  return n == 0 ? 0.0 : log_rising__(phi, n) - lgamma(n + 1.0);
}

real neg_binomial_lpmf(int n, real alpha, real beta) {
  nonnegative__(n); shape_and_rate__(alpha, beta);
  return log_multichoose__(n, alpha) - (alpha * log1p(1 / beta) + n * log1p(beta));
}
real neg_binomial_lcdf(int n, real alpha, real beta) {
  shape_and_rate__(alpha, beta);
  return n < 0 ? negative_infinity() : log_inc_beta__(alpha, n + 1.0, beta / (1 + beta));
}
real neg_binomial_lccdf(int n, real alpha, real beta) {
  shape_and_rate__(alpha, beta);
  return n < 0 ? 0.0 : log_inc_beta__(n + 1.0, alpha, 1 / (1 + beta));
}
int neg_binomial_rng(real alpha, real beta) { return poisson_rng(gamma_rng(alpha, beta)); }

real neg_binomial_2_lpmf(int n, real mu, real phi) {
  positive_finite__(mu);
  return neg_binomial_2_log_lupmf(n | log(mu), phi);
}
real neg_binomial_2_lcdf(int n, real mu, real phi) {
  positive_finite__(mu); positive_finite__(phi);
  return neg_binomial_lcdf(n | phi, phi / mu);
}
real neg_binomial_2_lccdf(int n, real mu, real phi) {
  positive_finite__(mu); positive_finite__(phi);
  return neg_binomial_lccdf(n | phi, phi / mu);
}
int neg_binomial_2_rng(real mu, real phi) {
  positive_finite__(mu); positive_finite__(phi);
  return neg_binomial_rng(phi, phi / mu);
}

real neg_binomial_2_log_lpmf(int n, real eta, real phi) {
  nonnegative__(n); finite__(eta); positive_finite__(phi);
  real whole = neg_binomial_kernel__(n, eta, phi) - lgamma(n + 1.0);
  return whole;
}
int neg_binomial_2_log_rng(real eta, real phi) { return neg_binomial_2_rng(exp(eta), phi); }

real beta_neg_binomial_lpmf(int n, real r, real alpha, real beta) {
  nonnegative__(n); positive_finite__(r); beta_shapes__(alpha, beta);
  return (lbeta(n + r, alpha + beta) - lbeta(r, alpha) + log_rising__(beta, n))
         - lgamma(n + 1.0);
}
real beta_neg_binomial_lcdf(int n, real r, real alpha, real beta) {
  if (n < 0) return negative_infinity();
  vector[n + 1] masses;
  for (k in 0:n) masses[k + 1] = beta_neg_binomial_lpmf(k | r, alpha, beta);
  return log_sum_exp(masses);
}
real beta_neg_binomial_lccdf(int n, real r, real alpha, real beta) {
  return log1m_exp(beta_neg_binomial_lcdf(n | r, alpha, beta));
}
int beta_neg_binomial_rng(real r, real alpha, real beta) {
  return neg_binomial_rng(r, exp(log_gamma_rng__(alpha) - log_gamma_rng__(beta)));
}

real yule_simon_lpmf(int n, real alpha) {
  at_least__(n, 1); positive_finite__(alpha);
  return log(alpha) + (lgamma(alpha + 1) - lgamma(n + alpha + 1)) + lgamma(n);
}
real yule_simon_lcdf(int n, real alpha) { return log1m_exp(yule_simon_lccdf(n | alpha)); }
real yule_simon_lccdf(int n, real alpha) {
  positive_finite__(alpha);
  return n < 1 ? 0.0 : log(n) + lbeta(n, alpha + 1);
}
int yule_simon_rng(real alpha) {
  return 1 + neg_binomial_rng(1, 1 / expm1(exponential_rng(alpha)));
}

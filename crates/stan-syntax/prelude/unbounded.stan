// Distributions on the whole real line. Each `_cdf` is derived from its `_lcdf`.

real standardised__(real y, real mu, real sigma) {
  not_nan__(y); finite__(mu); positive_finite__(sigma);
  return (y - mu) / sigma;
}

real shifted__(real z, real mu, real sigma) {
  finite__(mu); positive_finite__(sigma);
  return mu + sigma * z;
}

// `log_p`, except at the ends of the line, where its gradient would be 0 times infinity.
// An upper tail passes -y.
real line_tail__(real y, real log_p) {
  return !is_inf(y) ? log_p : y > 0 ? 0.0 : negative_infinity();
}

real normal_lpdf(real y, real mu, real sigma) {
  not_nan__(y); finite__(mu); positive__(sigma);
  return -0.5 * square((y - mu) / sigma) - log(sigma) - 0.9189385332046728;
}
real normal_lcdf(real y, real mu, real sigma) {
  return line_tail__(y, log_Phi__(standardised__(y, mu, sigma)));
}
real normal_lccdf(real y, real mu, real sigma) { return normal_lcdf(-y | -mu, sigma); }
real normal_rng(real mu, real sigma) { return shifted__(std_normal_rng(), mu, sigma); }

real std_normal_lpdf(real y) { return normal_lupdf(y | 0, 1); }
real std_normal_lcdf(real y) { return normal_lcdf(y | 0, 1); }
real std_normal_lccdf(real y) { return normal_lccdf(y | 0, 1); }

real student_t_lpdf(real y, real nu, real mu, real sigma) {
  positive_finite__(nu);
  real z = standardised__(y, mu, sigma);
  return -0.5 * (nu + 1) * log1p(square(z) / nu) - log(sigma)
         + log_rising__(0.5 * nu, 0.5) - 0.5 * log(nu) - 0.5 * log(pi());
}
real student_t_lcdf(real y, real nu, real mu, real sigma) {
  positive_finite__(nu);
  real z = standardised__(y, mu, sigma);
  real u = square(z) / nu;
  // The incomplete beta function has an infinite slope at z = 0: integrate the density's series.
  if (u * (nu + 1) < 2e-4) {
    real series = 1 - (nu + 1) * u * (1.0 / 6 - (nu + 3) * u / 40);
    return log(0.5 + z * series * exp(student_t_lpdf(0 | nu, 0, 1)));
  }
  real outer = log_inc_beta__(0.5 * nu, 0.5, 1 / (1 + u)) - log2();
  return line_tail__(y, z < 0 ? outer : log1m_exp(outer));
}
real student_t_lccdf(real y, real nu, real mu, real sigma) {
  return student_t_lcdf(-y | nu, -mu, sigma);
}
real student_t_rng(real nu, real mu, real sigma) {
  return shifted__(std_normal_rng() * sqrt(nu / chi_square_rng(nu)), mu, sigma);
}

real cauchy_lpdf(real y, real mu, real sigma) {
  real z = standardised__(y, mu, sigma);
  return -log1p(square(z)) - log(sigma) - log(pi());
}
real cauchy_lcdf(real y, real mu, real sigma) {
  real z = standardised__(y, mu, sigma);
  return line_tail__(y, z < 0 ? log(atan2(1, -z) / pi()) : log1m(atan2(1, z) / pi()));
}
real cauchy_lccdf(real y, real mu, real sigma) { return cauchy_lcdf(-y | -mu, sigma); }
real cauchy_rng(real mu, real sigma) {
  return shifted__(tan(pi() * (std_uniform_rng__() - 0.5)), mu, sigma);
}

real double_exponential_lpdf(real y, real mu, real sigma) {
  real z = standardised__(y, mu, sigma);
  return -abs(z) - log(sigma) - log2();
}
real double_exponential_lcdf(real y, real mu, real sigma) {
  return skew_double_exponential_lcdf(y | mu, sigma, 0.5);
}
real double_exponential_lccdf(real y, real mu, real sigma) {
  return skew_double_exponential_lccdf(y | mu, sigma, 0.5);
}
real double_exponential_rng(real mu, real sigma) {
  return skew_double_exponential_rng(mu, sigma, 0.5);
}

real skew_double_exponential_lpdf(real y, real mu, real sigma, real tau) {
  probability__(tau);
  real z = standardised__(y, mu, sigma);
  return -2 * (z < 0 ? 1 - tau : tau) * abs(z) + log(tau) + log1m(tau) - log(sigma) + log2();
}
real skew_double_exponential_lcdf(real y, real mu, real sigma, real tau) {
  probability__(tau);
  real z = standardised__(y, mu, sigma);
  real log_p = z <= 0 ? log(tau) + 2 * (1 - tau) * z : log1m_exp(log1m(tau) - 2 * tau * z);
  return line_tail__(y, log_p);
}
real skew_double_exponential_lccdf(real y, real mu, real sigma, real tau) {
  probability__(tau);
  return skew_double_exponential_lcdf(-y | -mu, sigma, 1 - tau);
}
real skew_double_exponential_rng(real mu, real sigma, real tau) {
  probability__(tau);
  real u = std_uniform_rng__();
  real z = u < tau ? log(u / tau) / (1 - tau) : -log((1 - u) / (1 - tau)) / tau;
  return shifted__(0.5 * z, mu, sigma);
}

real logistic_lpdf(real y, real mu, real sigma) {
  real z = standardised__(y, mu, sigma);
  return -z - 2 * log1p_exp(-z) - log(sigma);
}
real logistic_lcdf(real y, real mu, real sigma) {
  return line_tail__(y, log_inv_logit(standardised__(y, mu, sigma)));
}
real logistic_lccdf(real y, real mu, real sigma) { return logistic_lcdf(-y | -mu, sigma); }
real logistic_rng(real mu, real sigma) { return shifted__(logit(std_uniform_rng__()), mu, sigma); }

real gumbel_lpdf(real y, real mu, real beta) {
  real z = standardised__(y, mu, beta);
  return -z - exp(-z) - log(beta);
}
real gumbel_lcdf(real y, real mu, real beta) {
  return line_tail__(y, -exp(-standardised__(y, mu, beta)));
}
real gumbel_lccdf(real y, real mu, real beta) {
  return line_tail__(-y, log_inv_cloglog__(-standardised__(y, mu, beta)));
}
real gumbel_rng(real mu, real beta) { return shifted__(-log(exponential_rng(1)), mu, beta); }

// The log of the density over lambda, which is also what the cdf lacks of the normal's.
real exp_mod_normal_gap__(real z, real sigma, real lambda) {
  positive_finite__(lambda);
  real v = lambda * sigma;
  return v * (0.5 * v - z) + log_Phi__(z - v);
}
real exp_mod_normal_lpdf(real y, real mu, real sigma, real lambda) {
  real gap = exp_mod_normal_gap__(standardised__(y, mu, sigma), sigma, lambda);
  return (gap + log2()) + log(lambda) - log2();
}
real exp_mod_normal_lcdf(real y, real mu, real sigma, real lambda) {
  real z = standardised__(y, mu, sigma);
  return line_tail__(y, log_diff_exp(log_Phi__(z), exp_mod_normal_gap__(z, sigma, lambda)));
}
real exp_mod_normal_lccdf(real y, real mu, real sigma, real lambda) {
  real z = standardised__(y, mu, sigma);
  return line_tail__(-y, log_sum_exp(log_Phi__(-z), exp_mod_normal_gap__(z, sigma, lambda)));
}
real exp_mod_normal_rng(real mu, real sigma, real lambda) {
  return normal_rng(mu, sigma) + exponential_rng(lambda);
}

real skew_normal_lpdf(real y, real xi, real omega, real alpha) {
  finite__(alpha);
  real z = standardised__(y, xi, omega);
  return normal_lupdf(y | xi, omega) + (log2() + log_Phi__(alpha * z));
}
// The log cdf at z <= 0. In the light tail Phi(z) - 2 T(z, alpha) cancels, so there it is taken as
// the integral over x > alpha of exp(-z^2 (1 + x^2) / 2) / (pi (1 + x^2)): a trapezoid rule in t,
// where z^2 (x^2 - alpha^2) / 2 = u = exp(t - exp(-t)).
real skew_normal_left__(real z, real alpha) {
  if (alpha * z > -2) return log(Phi(z) - 2 * owens_t(z, alpha));
  real total = 0;
  for (i in -14:15) {
    real t = 0.25 * i;
    real u = exp(t - exp(-t));
    real x2 = square(alpha) + 2 * u / square(z);
    total += 0.25 * u * (1 + exp(-t)) * exp(-u) / (sqrt(x2) * (1 + x2));
  }
  return log(total / (pi() * square(z))) - 0.5 * square(z) * (1 + square(alpha));
}
real skew_normal_lcdf(real y, real xi, real omega, real alpha) {
  finite__(alpha);
  real z = standardised__(y, xi, omega);
  real side = z > 0 ? -1 : 1;
  real outer = skew_normal_left__(side * z, side * alpha);
  return line_tail__(y, z > 0 ? log1m_exp(outer) : outer);
}
real skew_normal_lccdf(real y, real xi, real omega, real alpha) {
  return skew_normal_lcdf(-y | -xi, omega, -alpha);
}
real skew_normal_rng(real xi, real omega, real alpha) {
  finite__(alpha);
  real z = (alpha * abs(std_normal_rng()) + std_normal_rng()) / hypot(1, alpha);
  return shifted__(z, xi, omega);
}

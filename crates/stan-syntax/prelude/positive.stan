// Continuous distributions with a lower bound. As in Stan, some densities reject an outcome
// below it and others are zero there.

// `log_p`, except at 0 and infinity, where its gradient would be 0 times infinity.
real lower_tail__(real y, real log_p) {
  nonnegative__(y);
  return y == 0 ? negative_infinity() : is_inf(y) ? 0.0 : log_p;
}
real upper_tail__(real y, real log_p) {
  nonnegative__(y);
  return y == 0 ? 0.0 : is_inf(y) ? negative_infinity() : log_p;
}

void shape_and_scale__(real shape, real scale) {
  positive_finite__(shape);
  positive_finite__(scale);
}
void shape_and_rate__(real shape, real rate) { positive_finite__(shape); positive_finite__(rate); }

real lognormal_lpdf(real y, real mu, real sigma) {
  nonnegative__(y);
  real z = standardised__(log(y), mu, sigma);
  if (y == 0) return negative_infinity();
  return (-0.5 * square(z) - 0.9189385332046728) - log(sigma) - log(y);
}
real lognormal_lcdf(real y, real mu, real sigma) {
  nonnegative__(y);
  return normal_lcdf(log(y) | mu, sigma);
}
real lognormal_lccdf(real y, real mu, real sigma) {
  nonnegative__(y);
  return normal_lccdf(log(y) | mu, sigma);
}
real lognormal_rng(real mu, real sigma) { return exp(normal_rng(mu, sigma)); }

real exponential_lpdf(real y, real beta) {
  nonnegative__(y); positive_finite__(beta);
  return log(beta) - beta * y;
}
real exponential_lcdf(real y, real beta) {
  return lower_tail__(y, log1m_exp(exponential_lccdf(y | beta)));
}
real exponential_lccdf(real y, real beta) {
  positive_finite__(beta);
  return upper_tail__(y, -beta * y);
}
real exponential_rng(real beta) {
  positive_finite__(beta);
  return -log(std_uniform_rng__()) / beta;
}

real gamma_lpdf(real y, real alpha, real beta) {
  positive_finite__(y); shape_and_rate__(alpha, beta);
  return alpha * log(beta) - lgamma(alpha) + (alpha - 1) * log(y) - beta * y;
}
real gamma_lcdf(real y, real alpha, real beta) {
  shape_and_rate__(alpha, beta);
  return lower_tail__(y, log_gamma_p__(alpha, beta * y));
}
real gamma_lccdf(real y, real alpha, real beta) {
  shape_and_rate__(alpha, beta);
  return upper_tail__(y, log_gamma_q__(alpha, beta * y));
}
real gamma_rng(real alpha, real beta) {
  shape_and_rate__(alpha, beta);
  return std_gamma_rng__(alpha) / beta;
}

real half_of__(real nu) { positive_finite__(nu); return 0.5 * nu; }

real chi_square_lpdf(real y, real nu) { return gamma_lupdf(y | half_of__(nu), 0.5); }
real chi_square_lcdf(real y, real nu) { return gamma_lcdf(y | half_of__(nu), 0.5); }
real chi_square_lccdf(real y, real nu) { return gamma_lccdf(y | half_of__(nu), 0.5); }
real chi_square_rng(real nu) { return gamma_rng(half_of__(nu), 0.5); }

real inv_gamma_lpdf(real y, real alpha, real beta) {
  not_nan__(y); shape_and_scale__(alpha, beta);
  if (y <= 0) return negative_infinity();
  return alpha * log(beta) - lgamma(alpha) - (alpha + 1) * log(y) - beta / y;
}
real inv_gamma_lcdf(real y, real alpha, real beta) {
  nonnegative__(y); shape_and_scale__(alpha, beta);
  return gamma_lccdf(1 / y | alpha, beta);
}
real inv_gamma_lccdf(real y, real alpha, real beta) {
  nonnegative__(y); shape_and_scale__(alpha, beta);
  return gamma_lcdf(1 / y | alpha, beta);
}
real inv_gamma_rng(real alpha, real beta) { return 1 / gamma_rng(alpha, beta); }

real inv_chi_square_lpdf(real y, real nu) { return inv_gamma_lupdf(y | half_of__(nu), 0.5); }
real inv_chi_square_lcdf(real y, real nu) { return inv_gamma_lcdf(y | half_of__(nu), 0.5); }
real inv_chi_square_lccdf(real y, real nu) { return inv_gamma_lccdf(y | half_of__(nu), 0.5); }
real inv_chi_square_rng(real nu) { return inv_gamma_rng(half_of__(nu), 0.5); }

real chi_square_scale__(real nu, real s) {
  positive_finite__(s);
  return half_of__(nu) * square(s);
}
real scaled_inv_chi_square_lpdf(real y, real nu, real s) {
  not_nan__(y);
  real scale = chi_square_scale__(nu, s);
  if (y <= 0) return negative_infinity();
  return 0.5 * nu * log(0.5 * nu) - lgamma(0.5 * nu) + nu * log(s)
         - (0.5 * nu + 1) * log(y) - scale / y;
}
real scaled_inv_chi_square_lcdf(real y, real nu, real s) {
  return inv_gamma_lcdf(y | 0.5 * nu, chi_square_scale__(nu, s));
}
real scaled_inv_chi_square_lccdf(real y, real nu, real s) {
  return inv_gamma_lccdf(y | 0.5 * nu, chi_square_scale__(nu, s));
}
real scaled_inv_chi_square_rng(real nu, real s) {
  return inv_gamma_rng(0.5 * nu, chi_square_scale__(nu, s));
}

// log((y / sigma)^alpha).
real log_scaled_power__(real y, real alpha, real sigma) {
  shape_and_scale__(alpha, sigma);
  return alpha * (log(y) - log(sigma));
}

real weibull_lpdf(real y, real alpha, real sigma) {
  finite__(y); shape_and_scale__(alpha, sigma);
  real power = y == 0 ? 0.0 : exp(log_scaled_power__(y, alpha, sigma));
  if (y < 0) return negative_infinity();
  return log(alpha) + lmultiply(alpha - 1, y) - alpha * log(sigma) - power;
}
real weibull_lcdf(real y, real alpha, real sigma) {
  return lower_tail__(y, log_inv_cloglog__(log_scaled_power__(y, alpha, sigma)));
}
real weibull_lccdf(real y, real alpha, real sigma) {
  return upper_tail__(y, -exp(log_scaled_power__(y, alpha, sigma)));
}
real weibull_rng(real alpha, real sigma) {
  shape_and_scale__(alpha, sigma);
  return sigma * exponential_rng(1) ^ (1 / alpha);
}

real frechet_lpdf(real y, real alpha, real sigma) {
  positive__(y);
  real power = exp(-log_scaled_power__(y, alpha, sigma));
  return log(alpha) - (alpha + 1) * log(y) + alpha * log(sigma) - power;
}
real frechet_lcdf(real y, real alpha, real sigma) {
  nonnegative__(y); positive_finite__(sigma);
  return weibull_lccdf(1 / y | alpha, 1 / sigma);
}
real frechet_lccdf(real y, real alpha, real sigma) {
  nonnegative__(y); positive_finite__(sigma);
  return weibull_lcdf(1 / y | alpha, 1 / sigma);
}
real frechet_rng(real alpha, real sigma) {
  positive_finite__(sigma);
  return 1 / weibull_rng(alpha, 1 / sigma);
}

real rayleigh_lpdf(real y, real sigma) {
  positive__(y); positive__(sigma);
  return log(y) - 2 * log(sigma) - 0.5 * square(y / sigma);
}
real rayleigh_scale__(real sigma) { positive__(sigma); return sqrt2() * sigma; }
real rayleigh_lcdf(real y, real sigma) { return weibull_lcdf(y | 2, rayleigh_scale__(sigma)); }
real rayleigh_lccdf(real y, real sigma) { return weibull_lccdf(y | 2, rayleigh_scale__(sigma)); }
real rayleigh_rng(real sigma) { return weibull_rng(2, rayleigh_scale__(sigma)); }

// Here alpha is the scale and beta the shape.
real loglogistic_lpdf(real y, real alpha, real beta) {
  positive_finite__(y);
  real odds = log_scaled_power__(y, beta, alpha);
  return (log(beta) - beta * log(alpha)) + ((beta - 1) * log(y) - 2 * log1p_exp(odds));
}
real loglogistic_lcdf(real y, real alpha, real beta) {
  return lower_tail__(y, log_inv_logit(log_scaled_power__(y, beta, alpha)));
}
real loglogistic_lccdf(real y, real alpha, real beta) {
  return upper_tail__(y, log1m_inv_logit(log_scaled_power__(y, beta, alpha)));
}
real loglogistic_rng(real alpha, real beta) {
  shape_and_scale__(beta, alpha);
  return alpha * exp(logistic_rng(0, 1 / beta));
}

real pareto_lpdf(real y, real y_min, real alpha) {
  not_nan__(y); shape_and_scale__(alpha, y_min);
  if (y < y_min) return negative_infinity();
  return log(alpha) + alpha * log(y_min) - (alpha + 1) * log(y);
}
real pareto_lcdf(real y, real y_min, real alpha) {
  real upper_tail = pareto_lccdf(y | y_min, alpha);
  return y <= y_min ? negative_infinity() : log1m_exp(upper_tail);
}
real pareto_lccdf(real y, real y_min, real alpha) {
  real log_power = log_scaled_power__(y, alpha, y_min);
  return upper_tail__(y, y < y_min ? 0.0 : -log_power);
}
real pareto_rng(real y_min, real alpha) {
  positive_finite__(y_min);
  return y_min * exp(exponential_rng(alpha));
}

real pareto_type_2_lpdf(real y, real mu, real lambda, real alpha) {
  at_least__(y, mu); shape_and_scale__(alpha, lambda);
  return log(alpha) - log(lambda) - (alpha + 1) * log1p((y - mu) / lambda);
}
real pareto_type_2_lcdf(real y, real mu, real lambda, real alpha) {
  return lower_tail__(y - mu, log1m_exp(pareto_type_2_lccdf(y | mu, lambda, alpha)));
}
real pareto_type_2_lccdf(real y, real mu, real lambda, real alpha) {
  at_least__(y, mu); shape_and_scale__(alpha, lambda);
  return line_tail__(-y, -alpha * log1p((y - mu) / lambda));
}
real pareto_type_2_rng(real mu, real lambda, real alpha) {
  return shifted__(expm1(exponential_rng(alpha)), mu, lambda);
}

// The time of first passage through the upper boundary, by the short-time and long-time series
// of Navarro and Fuss (2009), equations 5 and 6. Each is cut where its next term is below 1e-20.
real wiener_lpdf(real y, real alpha, real tau, real beta, real delta) {
  positive_finite__(alpha); positive_finite__(tau); greater__(y, tau);
  probability__(beta); finite__(delta);
  real w = 1 - beta;
  real u = (y - tau) / square(alpha);
  real total = 0;
  real log_factor;
  if (u < 0.5) {
    for (k in -3:3) total += (w + 2 * k) * exp(-2 * k * (w + k) / u);
    log_factor = -0.5 * square(w) / u - 1.5 * log(u) - 0.5 * log(2 * pi());
  } else {
    for (k in 1:4) total += k * sin(k * pi() * w) * exp(-0.5 * (k * k - 1) * square(pi()) * u);
    log_factor = log(pi()) - 0.5 * square(pi()) * u;
  }
  return log_factor + log(total) + delta * (alpha * w - 0.5 * delta * (y - tau)) - 2 * log(alpha);
}

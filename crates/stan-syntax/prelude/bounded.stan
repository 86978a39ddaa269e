// Continuous distributions on an interval or the circle.

void interval__(real alpha, real beta) { finite__(alpha); finite__(beta); greater__(beta, alpha); }

real uniform_lpdf(real y, real alpha, real beta) {
  not_nan__(y); interval__(alpha, beta);
  if (y < alpha || y > beta) return negative_infinity();
  return -log(beta - alpha);
}
real uniform_lcdf(real y, real alpha, real beta) {
  not_nan__(y); interval__(alpha, beta);
  return y <= alpha ? negative_infinity() : y > beta ? 0.0 : log((y - alpha) / (beta - alpha));
}
real uniform_lccdf(real y, real alpha, real beta) {
  interval__(alpha, beta);
  return uniform_lcdf(-y | -beta, -alpha);
}
real uniform_rng(real alpha, real beta) {
  interval__(alpha, beta);
  return alpha + (beta - alpha) * std_uniform_rng__();
}

void beta_shapes__(real alpha, real beta) { positive_finite__(alpha); positive_finite__(beta); }

real beta_lpdf(real y, real alpha, real beta) {
  probability__(y); beta_shapes__(alpha, beta);
  return lmultiply(alpha - 1, y) + lmultiply1m__(beta - 1, y)
         + lgamma(alpha + beta) - lgamma(alpha) - lgamma(beta);
}
real beta_lcdf(real y, real alpha, real beta) {
  probability__(y); beta_shapes__(alpha, beta);
  return y == 0 ? negative_infinity() : y == 1 ? 0.0 : log_inc_beta__(alpha, beta, y);
}
real beta_lccdf(real y, real alpha, real beta) {
  probability__(y); beta_shapes__(alpha, beta);
  return beta_lcdf(1 - y | beta, alpha);
}
// The log of a gamma variate, which for a small shape would itself underflow.
real log_gamma_rng__(real shape) {
  positive_finite__(shape);
  return log(std_gamma_rng__(shape + 1)) + log(std_uniform_rng__()) / shape;
}
real beta_rng(real alpha, real beta) {
  return inv_logit(log_gamma_rng__(alpha) - log_gamma_rng__(beta));
}

real beta_proportion_lpdf(real y, real mu, real kappa) {
  real alpha = mu * kappa, beta = (1 - mu) * kappa;
  probability__(y); probability__(mu); positive_finite__(kappa); beta_shapes__(alpha, beta);
  return lmultiply(alpha - 1, y) + lmultiply1m__(beta - 1, y)
         + lgamma(kappa) - lgamma(alpha) - lgamma(beta);
}
real beta_proportion_lcdf(real y, real mu, real kappa) {
  probability__(mu); positive_finite__(kappa);
  return beta_lcdf(y | mu * kappa, (1 - mu) * kappa);
}
real beta_proportion_lccdf(real y, real mu, real kappa) {
  probability__(mu); positive_finite__(kappa);
  return beta_lccdf(y | mu * kappa, (1 - mu) * kappa);
}
real beta_proportion_rng(real mu, real kappa) {
  probability__(mu); positive_finite__(kappa);
  return beta_rng(mu * kappa, (1 - mu) * kappa);
}

real von_mises_lpdf(real y, real mu, real kappa) {
  finite__(y); finite__(mu); nonnegative__(kappa); finite__(kappa);
  return kappa * cos(y - mu) - log_modified_bessel_first_kind(0, kappa) - log(2 * pi());
}
// The integral of exp(kappa (cos(t - mu) - top)) by the tanh-sinh rule, which resolves a peak
// at either end.
real von_mises_integral__(real from, real to, real mu, real kappa, real top) {
  real total = 0;
  for (i in -104:104) {
    real share = inv_logit(pi() * sinh(i / 32.0));
    real weight = pi() * cosh(i / 32.0) * share * (1 - share) / 32;
    total += weight * exp(kappa * (cos(from + (to - from) * share - mu) - top));
  }
  return (to - from) * total;
}
// As in Stan, the mass between -pi and y, wherever mu is.
real von_mises_lcdf(real y, real mu, real kappa) {
  bounded__(y, -pi(), pi());
  real mode = mu - 2 * pi() * round(mu / (2 * pi()));
  real split = mode < y ? mode : y;
  real top = fmax(cos(split - mu), -cos(mu));
  real area = von_mises_integral__(-pi(), split, mu, kappa, top)
              + von_mises_integral__(split, y, mu, kappa, top);
  real peak = von_mises_lpdf(0 | 0, kappa) + kappa * (top - 1);
  return y == -pi() ? negative_infinity() : peak + log(area);
}
real von_mises_lccdf(real y, real mu, real kappa) {
  bounded__(y, -pi(), pi());
  return von_mises_lcdf(-y | -mu, kappa);
}
// As in Stan, within pi of mu modulo 2 pi.
real von_mises_rng(real mu, real kappa) {
  finite__(mu); nonnegative__(kappa); finite__(kappa);
  return mu - 2 * pi() * floor(mu / (2 * pi())) + von_mises_rng__(kappa);
}

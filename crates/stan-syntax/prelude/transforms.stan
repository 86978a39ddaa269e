// The transforms behind bounds, offsets and multipliers, for programs that apply them by hand.
// An infinite bound is no bound.

real lower_bound_constrain(real y, real lb) { return is_inf(lb) ? y : lb + exp(y); }
real lower_bound_unconstrain(real x, real lb) {
  at_least__(x, lb);
  return is_inf(lb) ? x : log(x - lb);
}
real lower_bound_jacobian(real y, real lb) {
  if (!is_inf(lb)) jacobian += y;
  return lower_bound_constrain(y, lb);
}

real upper_bound_constrain(real y, real ub) { return is_inf(ub) ? y : ub - exp(y); }
real upper_bound_unconstrain(real x, real ub) {
  at_least__(ub, x);
  return is_inf(ub) ? x : log(ub - x);
}
real upper_bound_jacobian(real y, real ub) {
  if (!is_inf(ub)) jacobian += y;
  return upper_bound_constrain(y, ub);
}

real lower_upper_bound_constrain(real y, real lb, real ub) {
  greater__(ub, lb);
  if (is_inf(lb)) return upper_bound_constrain(y, ub);
  return is_inf(ub) ? lower_bound_constrain(y, lb) : lb + (ub - lb) * inv_logit(y);
}
real lower_upper_bound_unconstrain(real x, real lb, real ub) {
  bounded__(x, lb, ub);
  if (is_inf(lb)) return upper_bound_unconstrain(x, ub);
  return is_inf(ub) ? lower_bound_unconstrain(x, lb) : log((x - lb) / (ub - x));
}
real lower_upper_bound_jacobian(real y, real lb, real ub) {
  if (is_inf(lb)) return upper_bound_jacobian(y, ub);
  if (is_inf(ub)) return lower_bound_jacobian(y, lb);
  jacobian += log(ub - lb) + log_inv_logit(y) + log1m_inv_logit(y);
  return lower_upper_bound_constrain(y, lb, ub);
}

real offset_multiplier_constrain(real y, real mu, real sigma) { return shifted__(y, mu, sigma); }
real offset_multiplier_unconstrain(real x, real mu, real sigma) {
  return standardised__(x, mu, sigma);
}
real offset_multiplier_jacobian(real y, real mu, real sigma) {
  jacobian += log(sigma);
  return shifted__(y, mu, sigma);
}

// Functions of scalars.

real pi() { return 3.141592653589793; }
real e() { return 2.718281828459045; }
real sqrt2() { return 1.4142135623730951; }
real log2() { return 0.6931471805599453; }
real log10() { return 2.302585092994046; }
real machine_precision() { return 2.220446049250313e-16; }

real step(real x) { return x < 0 ? 0.0 : 1.0; }
int int_step(real x) { return x > 0; }
real fdim(real x, real y) { return x < y ? 0.0 : x - y; }
real fma(real x, real y, real z) { return x * y + z; }
real ldexp(real x, int n) { return x * 2 ^ n; }
real inv(real x) { return 1 / x; }
real inv_sqrt(real x) { return 1 / sqrt(x); }
real inv_square(real x) { return 1 / square(x); }
real exp2(real x) { return 2 ^ x; }
real log1m(real x) { return log1p(-x); }

// Exact at powers of the base, where `floor(log10(n))` would show the last bit. A whole number
// times 2^-60 has no slope, so adding one mends the value and keeps the gradient.
real log_to_base__(real x, real base) {
  real quotient = log(x) / log(base);
  real whole = round(quotient);
  real error = round((whole - quotient) * 2 ^ 60) / 2 ^ 60;
  return quotient + (abs(error) < 1e-12 && x == base ^ whole ? error : 0.0);
}
real log2(real x) { return log_to_base__(x, 2); }
real log10(real x) { return log_to_base__(x, 10); }

// Links

real logit(real p) { return log(p / (1 - p)); }
real log_inv_logit(real x) { return -log1p_exp(-x); }
real log1m_inv_logit(real x) { return -log1p_exp(x); }
real log_inv_logit_diff(real x, real y) { return log1m_exp(y - x) - log1p_exp(-x) - log1p_exp(y); }
real inv_cloglog(real x) { return -expm1(-exp(x)); }
real log_inv_cloglog__(real x) { return x < -30 ? x - 0.5 * exp(x) : log1m_exp(-exp(x)); }
real Phi_approx(real x) { return inv_logit(0.07056 * x * square(x) + 1.5976 * x); }
real std_normal_qf(real p) { return inv_Phi(p); }
real inv_erfc(real x) { return -inv_Phi(0.5 * x) / sqrt2(); }
real binary_log_loss(int y, real p) { return y ? -log(p) : -log1m(p); }

real log_mix(real theta, real lp1, real lp2) {
  probability__(theta); not_nan__(lp1); not_nan__(lp2);
  return log_sum_exp(log(theta) + lp1, log1m(theta) + lp2);
}

// a log(1 - x), which is 0 if a is.
real lmultiply1m__(real a, real x) { return a == 0 && x == 1 ? 0.0 : a * log1m(x); }

// Relatives of the gamma and Bessel functions

real beta(real a, real b) { return exp(lbeta(a, b)); }

real lmgamma(int k, real x) {
  real total = 0.25 * k * (k - 1) * log(pi());
  for (j in 1:k) total += lgamma(x + 0.5 * (1 - j));
  return total;
}

real lchoose(real n, real k) {
  at_least__(n, -1); at_least__(k, -1); at_least__(n, k - 1);
  return -lbeta(n - k + 1, k + 1) - log1p(n);
}

int choose(int n, int k) {
  nonnegative__(n); nonnegative__(k);
  return k > n ? 0 : to_int(round(exp(lchoose(n, k))));
}

// log(gamma(x + n) / gamma(x)). For a large x, where the two would cancel, by Stirling's series.
real log_rising__(real x, real n) {
  if (x < 1e4 || x + n < 1e4) return lgamma(x + n) - lgamma(x);
  return (x + n - 0.5) * log1p(n / x) + n * (log(x) - 1) + (1 / (x + n) - 1 / x) / 12;
}

real log_falling_factorial(real x, real n) {
  positive__(x);
  return -log_rising__(x + 1, -n);
}

real log_rising_factorial(real x, real n) {
  positive__(x);
  return log_rising__(x, n);
}

real rising_factorial(real x, int n) {
  nonnegative__(n);
  real product = 1;
  for (i in 1:n) product *= x + (i - 1);
  return product;
}

real falling_factorial(real x, int n) { return rising_factorial(x - (n - 1), n); }

real modified_bessel_first_kind(int v, real x) {
  if (x == 0) return v == 0 ? 1.0 : abs(v) == 1 ? 0.5 * x : 0.0;
  return (x < 0 && v % 2 != 0 ? -1 : 1) * exp(log_modified_bessel_first_kind(abs(v), abs(x)));
}

real modified_bessel_second_kind(int v, real x) {
  return exp(log_modified_bessel_second_kind__(abs(v), x));
}

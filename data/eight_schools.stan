// The effects of coaching in eight schools, partly pooled (Rubin, 1981, doi:10.2307/1164617).
// Writing theta as mu + tau * z avoids the funnel between theta and a small tau.
data {
  int<lower=1> J;
  vector[J] y;               // each school's estimated effect
  vector<lower=0>[J] sigma;  // and its standard error
}
parameters {
  real mu;
  real<lower=0> tau;
  vector[J] z;
}
transformed parameters {
  vector[J] theta = mu + tau * z;
}
model {
  mu ~ normal(0, 5);
  tau ~ cauchy(0, 5);
  z ~ std_normal();
  y ~ normal(theta, sigma);
}

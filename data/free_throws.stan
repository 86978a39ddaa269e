// A player's chance p of making a free throw. The posterior is beta(a + hits, b + throws - hits).
data {
  int<lower=0> throws;
  int<lower=0, upper=throws> hits;
  real<lower=0> a;
  real<lower=0> b;
}
parameters {
  real<lower=0, upper=1> p;
}
model {
  p ~ beta(a, b);
  hits ~ binomial(throws, p);
}

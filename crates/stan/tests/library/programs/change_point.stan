// A bend at an unknown place: a branch on a parameter.
data {
  int N;
  vector[N] x, y;
}
parameters {
  real<lower=min(x), upper=max(x)> bend;
  real level;
  vector[2] slope;
  vector<lower=0>[2] sigma;
}
model {
  for (n in 1:N) {
    if (x[n] < bend) y[n] ~ normal(level + slope[1] * (x[n] - bend), sigma[1]);
    else y[n] ~ student_t(4, level + slope[2] * sqrt(x[n] - bend), sigma[2]);
  }
}
// data: {"N":6,"x":[0.13,-0.13,0.64,0.1,-0.54,0.36],"y":[1.3,0.95,-0.7,-1.27,-0.62,0.04]}
// stanli: -4.00274437281 0.126197764681 -0.82750396186 0.16801478872 -0.612649029419 -0.042467521403 0.425844002424

// A latent autoregression, built in place.
data {
  int T;
  vector[T] y;
}
parameters {
  real mu;
  real<lower=-1, upper=1> phi;
  real<lower=0> sigma;
  real<lower=2> nu;
  vector[T] shocks;
}
transformed parameters {
  vector[T] h = shocks * sigma;
  h[1] /= sqrt(1 - phi ^ 2);
  h += mu;
  for (t in 2:T) h[t] += phi * (h[t - 1] - mu);
}
model {
  shocks ~ std_normal();
  nu ~ gamma(2, 0.1) T[2, ];
  y ~ student_t(nu, 0, exp(h / 2));
}
// data: {"T":6,"y":[0.13,-0.13,0.64,0.1,-0.54,0.36]}
// stanli: -3.36326668162 -2.58529591457 -0.110053356265 0.745034679349 1.46918428471 -0.611462329035 -0.510071684337 -0.729705142183 -0.412941178186 -0.156740076758 -0.611472364397

// Survival with right, left and interval censoring, as brms writes it.
data {
  int N, K;
  vector<lower=0>[N] t;
  array[N] int<lower=-1, upper=2> kind;
  matrix[N, K] X;
}
parameters {
  vector[K] b;
  real<lower=0> shape;
}
model {
  vector[N] scale = exp(X * b) / tgamma(1 + 1 / shape);
  for (n in 1:N) {
    if (kind[n] == 0) target += weibull_lpdf(t[n] | shape, scale[n]);
    else if (kind[n] == 1) target += weibull_lccdf(t[n] | shape, scale[n]);
    else if (kind[n] == -1) target += weibull_lcdf(t[n] | shape, scale[n]);
    else target += log_diff_exp(weibull_lcdf(t[n] + 1 | shape, scale[n]), weibull_lcdf(t[n] | shape, scale[n]));
  }
  target += student_t_lpdf(shape | 3, 0, 2.5) - student_t_lccdf(0 | 3, 0, 2.5);
}
// data: {"N":8,"kind":[0,1,-1,2,0,1,2,0],"K":3,"t":[1.67,0.82,0.29,0.24,2.07,2.3,1.6,1.88],"X":[[-0.7,-1.27,-0.62],[0.04,-2.33,-0.22],[-1.25,-0.73,-0.54],[-0.32,0.41,1.04],[-0.13,1.37,-0.67],[0.35,0.9,0.09],[-0.74,-0.92,-0.46],[0.22,-1.01,-0.21]]}
// stanli: -13.5499421341 0.809508978623 -0.69562982509 -2.46652596858 0.185660011876

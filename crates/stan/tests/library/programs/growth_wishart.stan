// Growth curves whose coefficients have a Wishart prior on their precision.
data {
  int J, K;
  array[J] vector[K] y;
  vector[K] age;
  cov_matrix[2] R;
}
parameters {
  array[J] vector[2] beta;
  vector[2] mu;
  cov_matrix[2] Omega;
  real<lower=0> tau;
}
model {
  target += wishart_lpdf(Omega | 3, inverse(R));
  beta ~ multi_normal_prec(mu, Omega);
  tau ~ gamma(0.001, 0.001);
  for (j in 1:J) y[j] ~ normal(beta[j, 1] + beta[j, 2] * age, inv_sqrt(tau));
}
generated quantities {
  cov_matrix[2] Sigma = inverse_spd(Omega);
}
// data: {"J":4,"K":3,"y":[[0.13,-0.13,0.64],[0.1,-0.54,0.36],[1.3,0.95,-0.7],[-1.27,-0.62,0.04]],"age":[-2.33,-0.22,-1.25],"R":[[1.0,0.3],[0.3,1.0]]}
// stanli: -4.7264152647 0.142045043654 -0.534360553167 1.46492166653 -3.65239623437 1.31126665042 -2.51908886016 -4.87422954675 6.8431165642 1.42684871079 -1.11715606804 5.18306177052 -0.0894144649321 3.683626555 0.137623549917

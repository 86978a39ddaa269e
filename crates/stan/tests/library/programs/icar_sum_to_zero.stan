// An intrinsic autoregression on a graph's edges.
data {
  int N, E;
  array[E] int from_node, to_node;
  array[N] int<lower=0> y;
  vector<lower=0>[N] expected;
}
parameters {
  sum_to_zero_vector[N] phi;
  vector[N] theta;
  real<lower=0, upper=1> rho;
}
model {
  y ~ poisson_log(log(expected) + sqrt(rho) * phi + sqrt(1 - rho) * theta);
  target += -0.5 * dot_self(phi[from_node] - phi[to_node]);
  rho ~ beta(0.5, 0.5);
}
// data: {"N":4,"E":4,"from_node":[1,1,2,3],"to_node":[2,3,3,4],"y":[5,3,3,1],"expected":[0.29,0.24,2.07,2.3]}
// stanli: -12.4903143683 0.604423779436 1.48029318057 3.1690322987 3.31140513326 1.96323478997 0.635876892074 -1.61056366611 -0.164926886597

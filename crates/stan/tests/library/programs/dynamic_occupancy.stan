// Colonisation and extinction as a hidden Markov model.
data {
  int S, J, K;
  array[S, J, K] int<lower=0, upper=1> y;
}
parameters {
  real<lower=0, upper=1> psi, p;
  vector<lower=0, upper=1>[K - 1] phi, gamma;
}
model {
  for (s in 1:S) {
    row_vector[2] state = [psi, 1 - psi];
    for (k in 1:K) {
      if (k > 1) state *= [[phi[k - 1], 1 - phi[k - 1]], [gamma[k - 1], 1 - gamma[k - 1]]];
      state .*= [exp(bernoulli_lpmf(y[s, :, k] | p)), sum(y[s, :, k]) == 0];
    }
    target += log(sum(state));
  }
}
// data: {"S":3,"J":4,"K":3,"y":[[[1,1,1],[0,0,0],[0,0,0],[1,1,1]],[[1,1,1],[1,1,1],[1,1,0],[1,1,0]],[[0,1,1],[0,1,1],[1,0,0],[1,0,1]]]}
// stanli: -39.101908352 1.36263847828 4.90500079166 1.61242412396 1.17681854098 -0.0798297691111 -0.0299910032388

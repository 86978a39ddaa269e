// Choices from values that are updated trial by trial.
data {
  int T, K;
  array[T] int<lower=1, upper=K> choice;
  array[T] real reward;
}
parameters {
  vector[3] raw;
}
model {
  vector[K] value = zeros_vector(K);
  for (t in 1:T) {
    real surprise = reward[t] - value[choice[t]];
    choice[t] ~ categorical_logit(exp(raw[1]) * value);
    value[choice[t]] += Phi_approx(surprise > 0 ? raw[2] : raw[3]) * surprise;
  }
}
// data: {"T":6,"K":3,"choice":[3,2,2,1,1,1],"reward":[0.1,-0.54,0.36,1.3,0.95,-0.7]}
// stanli: -5.99747561563 0.441807333225 0.193175008117 -0.0769076871557

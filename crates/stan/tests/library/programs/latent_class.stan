// Raters with confusion matrices, and the true class summed out.
data {
  int I, J, K;
  array[I, J] int<lower=1, upper=K> y;
}
parameters {
  simplex[K] prevalence;
  array[J, K] simplex[K] confusion;
}
transformed parameters {
  array[I] vector[K] joint = rep_array(log(prevalence), I);
  for (i in 1:I) for (j in 1:J) joint[i] += to_vector(log(confusion[j, :, y[i, j]]));
}
model {
  for (j in 1:J) for (k in 1:K) confusion[j, k] ~ dirichlet(1 + 3 * one_hot_vector(K, k));
  for (each in joint) target += log_sum_exp(each);
}
generated quantities {
  array[I] int class;
  array[I] real agreement;
  for (i in 1:I) {
    class[i] = categorical_logit_rng(joint[i]);
    agreement[i] = confusion[1, class[i], class[i]];
  }
}
// data: {"I":4,"J":4,"K":3,"y":[[3,2,2,1],[1,1,1,1],[1,3,2,3],[2,2,3,3]]}
// stanli: -95.4175743208 -0.0223888937206 0.0295102054756 2.44047705675 0.664051561097 -2.33930690866 1.25694123681 -0.504177787528 -2.26985345724 1.98826029782 0.889847017206 -2.65161566356 1.21933711307 -0.878568914515 -2.8924826323 2.1968685923 0.853261661151 -2.54762774031 1.37704737028 -0.799842177966 -2.66063931421 2.31368734896 0.536969195435 -1.81641833359 1.03984812394 -0.0607777489962 -2.8550753649

// The regularised horseshoe, with a user's function that adds to the target.
functions {
  vector horseshoe_lp(vector z, vector local, real global, real slab) {
    z ~ std_normal();
    local ~ student_t(1, 0, 1);
    vector[rows(z)] squared = local .^ 2;
    return z .* sqrt(slab * squared ./ (slab + global ^ 2 * squared)) * global;
  }
}
data {
  int N, K;
  matrix[N, K] X;
  array[N] int<lower=0, upper=1> y;
}
parameters {
  vector[K] z;
  vector<lower=0>[K] local;
  real<lower=0> global, slab;
  real intercept;
}
model {
  slab ~ scaled_inv_chi_square(4, 2);
  y ~ bernoulli_logit_glm(X, intercept, horseshoe_lp(z, local, global, slab));
}
// data: {"N":6,"K":3,"X":[[0.13,-0.13,0.64],[0.1,-0.54,0.36],[1.3,0.95,-0.7],[-1.27,-0.62,0.04],[-2.33,-0.22,-1.25],[-0.73,-0.54,-0.32]],"y":[0,0,0,0,0,0]}
// stanli: -13.6499248362 0.868600475431 0.357950875675 0.56531418145 -0.232657707327 -0.157783627683 -0.0716019436588 1.01082886178 6.35534540501 -2.74448316398

// The density exp(-x^4 / 4). Its curvature at the mode is zero, and its variance is 0.676.
parameters {
  real x;
}
model {
  target += -x^4 / 4;
}

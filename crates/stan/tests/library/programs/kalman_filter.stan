// A local linear trend, filtered by hand.
data {
  int T;
  vector[T] y;
}
parameters {
  positive_ordered[3] sigma;
}
model {
  matrix[2, 2] G = [[1, 1], [0, 1]], P = 10 * identity_matrix(2);
  vector[2] m = zeros_vector(2);
  row_vector[2] F = [1, 0];
  for (obs in y) {
    real v = F * P * F' + square(sigma[3]);
    vector[2] gain = P * F' / v;
    obs ~ normal(F * m, sqrt(v));
    m = G * (m + gain * (obs - F * m));
    P = add_diag(quad_form(P - gain * F * P, G'), square(sigma[:2]));
  }
}
// data: {"T":6,"y":[0.13,-0.13,0.64,0.1,-0.54,0.36]}
// stanli: -10.1261430146 -0.958840153923 -0.57080932715 -0.0208224477258

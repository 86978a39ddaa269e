// A penalised spline, whose basis is built by recursion.
functions {
  vector basis(array[] real x, array[] real knots, int i, int order) {
    vector[size(x)] b = zeros_vector(size(x));
    if (order == 1) {
      for (n in 1:size(x)) b[n] = knots[i] <= x[n] && x[n] < knots[i + 1];
      return b;
    }
    if (knots[i] != knots[i + order - 1]) {
      b += (to_vector(x) - knots[i]) / (knots[i + order - 1] - knots[i]) .* basis(x, knots, i, order - 1);
    }
    if (knots[i + 1] != knots[i + order]) {
      b += (knots[i + order] - to_vector(x)) / (knots[i + order] - knots[i + 1])
           .* basis(x, knots, i + 1, order - 1);
    }
    return b;
  }
}
data {
  int N, K;
  array[N] real x, y;
  array[K] real knots;
}
transformed data {
  array[K + 6] real padded = append_array(append_array(rep_array(knots[1], 3), knots), rep_array(knots[K], 3));
  matrix[K + 2, N] B;
  for (i in 1:K + 2) B[i, :] = to_row_vector(basis(x, padded, i, 4));
}
parameters {
  row_vector[K + 2] steps;
  real<lower=0> tau, sigma;
}
model {
  steps ~ normal(0, 1);
  y ~ normal(cumulative_sum(tau * steps) * B, sigma);
}
// data: {"x":[0.1,0.5,0.9,1.4,2.2,2.9],"K":4,"knots":[0,1,2,3],"N":6,"y":[0.13,-0.13,0.64,0.1,-0.54,0.36]}
// stanli: -0.3078798029 -2.3376011131 -2.13632476095 -2.01035274866 -2.43869368853 -1.49969803876 -0.526415556494 0.113935398721 -3.2813403942

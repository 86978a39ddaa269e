// One number that changes if any entry of a value, their order or its shape does.
real weigh(real x) { return x; }
real weigh(array[] real x) {
  real total = 0;
  for (i in 1:size(x)) total += (1 + 0.37 * i) * x[i];
  return total;
}
real weigh(vector x) { return 10 + weigh(to_array_1d(x)); }
real weigh(row_vector x) { return 10 + weigh(x'); }
real weigh(matrix x) { return 10 * rows(x) + weigh(to_vector(x)); }
real weigh(array[,] real x) { return size(x) + weigh(to_array_1d(x)); }
real weigh(array[] vector x) {
  real total = 0;
  for (i in 1:size(x)) total += i * weigh(x[i]);
  return total;
}

matrix spd(matrix A) { return A * A' + identity_matrix(rows(A)); }
matrix chol(matrix A) { return cholesky_decompose(spd(A)); }
matrix corr(matrix A) { return quad_form_diag(spd(A), inv_sqrt(diagonal(spd(A)))); }
vector rising(vector v) { return cumulative_sum(exp(v)) - 2; }
matrix transitions(matrix A) { return diag_pre_multiply(inv(exp(A) * ones_vector(cols(A))), exp(A)); }

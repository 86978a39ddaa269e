// Products, solves and decompositions.

row_vector columns_dot_product(matrix x, matrix y) { return ones_row_vector(rows(x)) * (x .* y); }
row_vector columns_dot_product(vector x, vector y) { return [dot_product(x, y)]; }
row_vector columns_dot_product(row_vector x, row_vector y) { return x .* y; }
vector rows_dot_product(matrix x, matrix y) {
  same_size__(rows(x), rows(y));
  vector[rows(x)] products;
  for (i in 1:rows(x)) products[i] = dot_product(x[i], y[i]);
  return products;
}
vector rows_dot_product(vector x, vector y) { return x .* y; }
vector rows_dot_product(row_vector x, row_vector y) { return [dot_product(x, y)]'; }
row_vector columns_dot_self(matrix x) { return columns_dot_product(x, x); }
row_vector columns_dot_self(vector x) { return columns_dot_product(x, x); }
row_vector columns_dot_self(row_vector x) { return columns_dot_product(x, x); }
vector rows_dot_self(matrix x) { return rows_dot_product(x, x); }
vector rows_dot_self(vector x) { return rows_dot_product(x, x); }
vector rows_dot_self(row_vector x) { return rows_dot_product(x, x); }

// Taking one triangle makes a product exactly symmetric, and halves its cost.
matrix tcrossprod(matrix x) { return symmetrize_from_lower_tri(x * x'); }
matrix crossprod(matrix x) { return tcrossprod(x'); }

matrix lower_triangle__(matrix x) {
  matrix[rows(x), cols(x)] L = x;
  for (j in 2:cols(x)) for (i in 1:min(j - 1, rows(x))) L[i, j] = 0;
  return L;
}
matrix multiply_lower_tri_self_transpose(matrix x) { return tcrossprod(lower_triangle__(x)); }

matrix diag_pre_multiply(vector d, matrix x) { return rep_matrix(d, cols(x)) .* x; }
matrix diag_pre_multiply(row_vector d, matrix x) { return diag_pre_multiply(d', x); }
matrix diag_post_multiply(matrix x, row_vector d) { return x .* rep_matrix(d, rows(x)); }
matrix diag_post_multiply(matrix x, vector d) { return diag_post_multiply(x, d'); }

real quad_form(matrix A, vector b) { return dot_product(b, A * b); }
matrix quad_form(matrix A, matrix B) { return B' * (A * B); }
real quad_form_sym(matrix A, vector b) { symmetric__(A); return quad_form(A, b); }
matrix quad_form_sym(matrix A, matrix B) {
  symmetric__(A);
  return symmetrize_from_lower_tri(quad_form(A, B));
}
matrix quad_form_diag(matrix A, vector d) { return A .* (d * d'); }
matrix quad_form_diag(matrix A, row_vector d) { return quad_form_diag(A, d'); }

real trace(matrix A) { return sum(diagonal(A)); }
real trace_dot(matrix A, matrix B) { return sum(A .* B'); }
real trace_quad_form(matrix A, matrix B) { return sum(B .* (A * B)); }
real trace_quad_form(matrix A, vector b) { return quad_form(A, b); }
real trace_gen_quad_form(matrix D, matrix A, matrix B) { return trace_dot(D, quad_form(A, B)); }

row_vector mdivide_right(row_vector b, matrix A) { return b / A; }
matrix mdivide_right(matrix B, matrix A) { return B / A; }

// Reversing the order of the unknowns turns the upper triangle of L' into a lower one.
matrix mdivide_right_tri_low(matrix B, matrix L) {
  square__(L); same_size__(cols(B), rows(L));
  array[rows(L)] int back = reverse(linspaced_int_array(rows(L), 1, max(1, rows(L))));
  return mdivide_left_tri_low(L[back, back]', B[:, back]')[back]';
}
row_vector mdivide_right_tri_low(row_vector b, matrix L) {
  return mdivide_right_tri_low([b], L)[1];
}

matrix mdivide_right_spd(matrix B, matrix A) {
  matrix[rows(A), cols(A)] L = cholesky_decompose(A);
  return mdivide_right_tri_low(mdivide_left_tri_low(L, B')', L);
}
row_vector mdivide_right_spd(row_vector b, matrix A) { return mdivide_right_spd([b], A)[1]; }
matrix mdivide_left_spd(matrix A, matrix B) { return mdivide_right_spd(B', A)'; }
vector mdivide_left_spd(matrix A, vector b) { return mdivide_right_spd(b', A)'; }

matrix chol2inv(matrix L) {
  square__(L); cholesky_factor__(L);
  return crossprod(mdivide_left_tri_low(L, identity_matrix(rows(L))));
}
matrix inverse_spd(matrix A) { return chol2inv(cholesky_decompose(A)); }
real log_determinant_spd(matrix A) { return 2 * log_diagonal__(cholesky_decompose(A)); }

matrix matrix_power(matrix A, int n) {
  square__(A); nonnegative__(n);
  if (n == 0) return identity_matrix(rows(A));
  matrix[rows(A), cols(A)] half = matrix_power(A, n %/% 2);
  return n % 2 == 0 ? half * half : half * half * A;
}

// Scaling and squaring. Below a norm of 1/2, 14 terms of the series leave an error under 1e-16.
matrix matrix_exp(matrix A) {
  square__(A);
  int n = rows(A);
  if (n == 0) return A;
  real norm = max(ones_row_vector(n) * abs(A));
  bounded__(norm, 0, 2 ^ 23);
  real squarings = ceil(log(fmax(2 * norm, 1)) / log2());
  matrix[n, n] E = identity_matrix(n);
  for (k in 0:13) E = add_diag(A * E / ((14 - k) * 2 ^ squarings), 1);
  for (i in 1:24) if (i <= squarings) E *= E;
  return E;
}
matrix matrix_exp_multiply(matrix A, matrix B) { return matrix_exp(A) * B; }
matrix scale_matrix_exp_multiply(real t, matrix A, matrix B) { return matrix_exp(t * A) * B; }

// The first `width` columns of Q by Householder reflections, signed so that R's diagonal is not
// negative.
matrix orthogonal_factor__(matrix A, int width) {
  int n = rows(A), m = min(n, cols(A));
  matrix[n, cols(A)] R = A;
  matrix[n, m] normals;
  matrix[n, width] Q = rep_matrix(0, n, width);
  for (k in 1:width) Q[k, k] = 1;
  for (k in 1:m) {
    vector[n - k + 1] v = R[k:, k];
    Q[k, k] = v[1] < 0 ? 1 : -1;
    v[1] -= Q[k, k] * norm2(v);
    if (v[1] != 0) v *= sqrt2() / norm2(v);
    R[k:, k:] -= v * (v' * R[k:, k:]);
    normals[k:, k] = v;
  }
  for (back in 0:m - 1) {
    int k = m - back;
    Q[k:, k:] -= normals[k:, k] * (normals[k:, k]' * Q[k:, k:]);
  }
  return Q;
}
matrix qr_thin_Q(matrix A) { return orthogonal_factor__(A, min(rows(A), cols(A))); }
matrix qr_thin_R(matrix A) { return lower_triangle__(A' * qr_thin_Q(A))'; }
matrix qr_Q(matrix A) { return orthogonal_factor__(A, rows(A)); }
matrix qr_R(matrix A) {
  return append_row(qr_thin_R(A), rep_matrix(0, max(0, rows(A) - cols(A)), cols(A)));
}

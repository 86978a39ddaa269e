// Building, slicing and summarising vectors, matrices and arrays.

array[] int zeros_int_array(int n) { return rep_array(0, n); }
array[] real zeros_array(int n) { return rep_array(0.0, n); }
vector zeros_vector(int n) { return rep_vector(0, n); }
row_vector zeros_row_vector(int n) { return rep_row_vector(0, n); }
array[] int ones_int_array(int n) { return rep_array(1, n); }
array[] real ones_array(int n) { return rep_array(1.0, n); }
vector ones_vector(int n) { return rep_vector(1, n); }
row_vector ones_row_vector(int n) { return rep_row_vector(1, n); }
vector uniform_simplex(int n) { positive__(n); return rep_vector(1.0 / n, n); }
matrix identity_matrix(int n) { return diag_matrix(ones_vector(n)); }

array[] int one_hot_int_array(int n, int k) {
  bounded__(k, 1, n);
  array[n] int x;
  for (i in 1:n) x[i] = i == k;
  return x;
}
array[] real one_hot_array(int n, int k) { return to_array_1d(one_hot_vector(n, k)); }
vector one_hot_vector(int n, int k) { return to_vector(one_hot_int_array(n, k)); }
row_vector one_hot_row_vector(int n, int k) { return one_hot_vector(n, k)'; }

vector linspaced_vector(int n, real low, real high) {
  finite__(low); finite__(high); at_least__(high, low);
  vector[n] x;
  for (i in 1:n) x[i] = i == n ? high : low + (i - 1) * ((high - low) / (n - 1));
  return x;
}
row_vector linspaced_row_vector(int n, real low, real high) {
  return linspaced_vector(n, low, high)';
}
array[] real linspaced_array(int n, real low, real high) {
  return to_array_1d(linspaced_vector(n, low, high));
}
// Equal whole steps, which may stop short of `high`; or, with too few ints, equal runs of each.
array[] int linspaced_int_array(int n, int low, int high) {
  at_least__(high, low);
  if (n == 1) return {high};
  int values = high - low + 1;
  array[n] int x;
  for (i in 0:n - 1) {
    x[i + 1] = low + (n <= values ? i * ((values - 1) %/% (n - 1))
                      : i %/% ((n + values - 1) %/% values));
  }
  return x;
}

vector col(matrix x, int j) { return x[:, j]; }
row_vector row(matrix x, int i) { return x[i]; }
matrix block(matrix x, int i, int j, int m, int n) {
  nonnegative__(m); nonnegative__(n);
  return x[i:i + m - 1, j:j + n - 1];
}
vector sub_col(matrix x, int i, int j, int m) { nonnegative__(m); return x[i:i + m - 1, j]; }
row_vector sub_row(matrix x, int i, int j, int n) { nonnegative__(n); return x[i, j:j + n - 1]; }

vector diagonal(matrix x) {
  vector[min(rows(x), cols(x))] d;
  for (i in 1:rows(d)) d[i] = x[i, i];
  return d;
}
matrix diag_matrix(vector d) {
  matrix[rows(d), rows(d)] x = rep_matrix(0, rows(d), rows(d));
  for (i in 1:rows(d)) x[i, i] = d[i];
  return x;
}
matrix add_diag(matrix x, vector d) {
  same_size__(min(rows(x), cols(x)), rows(d));
  matrix[rows(x), cols(x)] y = x;
  for (i in 1:rows(d)) y[i, i] += d[i];
  return y;
}
matrix add_diag(matrix x, row_vector d) { return add_diag(x, d'); }
matrix add_diag(matrix x, real d) { return add_diag(x, rep_vector(d, min(rows(x), cols(x)))); }

matrix symmetrize_from_lower_tri(matrix x) {
  square__(x);
  matrix[rows(x), cols(x)] y = x;
  for (j in 2:cols(x)) y[:j - 1, j] = x[j, :j - 1]';
  return y;
}

vector log_softmax(vector x) { return x - log_sum_exp(x); }
row_vector log_softmax(row_vector x) { return log_softmax(x')'; }
array[] vector log_softmax(array[] vector x) {
  array[size(x)] vector[size(x) ? size(x[1]) : 0] y;
  for (i in 1:size(x)) y[i] = log_softmax(x[i]);
  return y;
}
array[] row_vector log_softmax(array[] row_vector x) {
  array[size(x)] row_vector[size(x) ? size(x[1]) : 0] y;
  for (i in 1:size(x)) y[i] = log_softmax(x[i]);
  return y;
}
vector softmax(vector x) { return exp(log_softmax(x)); }
row_vector softmax(row_vector x) { return exp(log_softmax(x)); }
array[] vector softmax(array[] vector x) { return exp(log_softmax(x)); }
array[] row_vector softmax(array[] row_vector x) { return exp(log_softmax(x)); }

real log_mix(vector theta, vector lp) {
  probability__(theta); not_nan__(lp);
  return log_sum_exp(log(theta) + lp);
}
real log_mix(vector theta, row_vector lp) { return log_mix(theta, lp'); }
real log_mix(vector theta, array[] real lp) { return log_mix(theta, to_vector(lp)); }
real log_mix(row_vector theta, vector lp) { return log_mix(theta', lp); }
real log_mix(row_vector theta, row_vector lp) { return log_mix(theta', lp); }
real log_mix(row_vector theta, array[] real lp) { return log_mix(theta', lp); }
real log_mix(array[] real theta, vector lp) { return log_mix(to_vector(theta), lp); }
real log_mix(array[] real theta, row_vector lp) { return log_mix(to_vector(theta), lp); }
real log_mix(array[] real theta, array[] real lp) { return log_mix(to_vector(theta), lp); }
real log_mix(vector theta, array[] vector lp) {
  real total = 0;
  for (each in lp) total += log_mix(theta, each);
  return total;
}
real log_mix(row_vector theta, array[] vector lp) { return log_mix(theta', lp); }
real log_mix(array[] real theta, array[] vector lp) { return log_mix(to_vector(theta), lp); }

real norm1(vector x) { return sum(abs(x)); }
real norm1(row_vector x) { return norm1(x'); }
real norm1(array[] real x) { return norm1(to_vector(x)); }
real norm2(vector x) { return sqrt(dot_self(x)); }
real norm2(row_vector x) { return norm2(x'); }
real norm2(array[] real x) { return norm2(to_vector(x)); }
real squared_distance(real x, real y) { return square(x - y); }
real squared_distance(vector x, vector y) { return dot_self(x - y); }
real squared_distance(vector x, row_vector y) { return squared_distance(x, y'); }
real squared_distance(row_vector x, vector y) { return squared_distance(x', y); }
real squared_distance(row_vector x, row_vector y) { return squared_distance(x', y'); }
real distance(real x, real y) { return abs(x - y); }
real distance(vector x, vector y) { return norm2(x - y); }
real distance(vector x, row_vector y) { return distance(x, y'); }
real distance(row_vector x, vector y) { return distance(x', y); }
real distance(row_vector x, row_vector y) { return distance(x', y'); }

// Type 7 of Hyndman and Fan (1996), as in R.
array[] real quantile(data vector x, data array[] real p) {
  not_nan__(x); probability__(p); positive__(rows(x));
  vector[rows(x)] sorted = sort_asc(x);
  array[size(p)] real q;
  for (i in 1:size(p)) {
    real at = (rows(x) - 1) * p[i];
    int below = to_int(floor(at));
    q[i] = sorted[below + 1];
    if (at > below) q[i] += (at - below) * (sorted[below + 2] - q[i]);
  }
  return q;
}
array[] real quantile(data row_vector x, data array[] real p) { return quantile(x', p); }
array[] real quantile(data array[] real x, data array[] real p) {
  return quantile(to_vector(x), p);
}
real quantile(data vector x, data real p) { return quantile(x, {p})[1]; }
real quantile(data row_vector x, data real p) { return quantile(x, {p})[1]; }
real quantile(data array[] real x, data real p) { return quantile(x, {p})[1]; }

// Compressed sparse rows: row i has the values w[u[i]:u[i + 1] - 1], in the columns that v gives.

array[] int csr_extract_u(matrix x) {
  array[rows(x) + 1] int u = rep_array(1, rows(x) + 1);
  for (i in 1:rows(x)) for (value in x[i]) u[i + 1] += value != 0;
  for (i in 1:rows(x)) u[i + 1] += u[i] - 1;
  return u;
}
// Where the values that are not 0 stand when x is read row by row.
array[] int csr_positions__(matrix x) {
  array[num_elements(x)] int positions;
  int at = 0, found = 0;
  for (value in x') {
    at += 1;
    if (value != 0) {
      found += 1;
      positions[found] = at;
    }
  }
  return positions[:found];
}
vector csr_extract_w(matrix x) { return to_vector(x')[csr_positions__(x)]; }
array[] int csr_extract_v(matrix x) {
  array[cols(x)] int columns = linspaced_int_array(cols(x), 1, cols(x));
  return to_array_1d(rep_array(columns, rows(x)))[csr_positions__(x)];
}
matrix csr_to_dense_matrix(int m, int n, vector w, array[] int v, array[] int u) {
  same_size__(size(u), m + 1); same_size__(size(v), rows(w));
  matrix[m, n] x = rep_matrix(0, m, n);
  for (i in 1:m) for (k in u[i]:u[i + 1] - 1) x[i, v[k]] = w[k];
  return x;
}
vector csr_matrix_times_vector(int m, int n, vector w, array[] int v, array[] int u, vector b) {
  same_size__(size(u), m + 1); same_size__(size(v), rows(w)); same_size__(rows(b), n);
  vector[m] y;
  for (i in 1:m) y[i] = dot_product(w[u[i]:u[i + 1] - 1], b[v[u[i]:u[i + 1] - 1]]);
  return y;
}

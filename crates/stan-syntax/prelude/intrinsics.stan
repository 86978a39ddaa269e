// What the evaluator implements itself. Those that take any type are typed in src/typing/calls.rs.

// Scalars

real positive_infinity();
real negative_infinity();
real not_a_number();
int abs(int x);
real abs(real x);
real exp(real x);
real expm1(real x);
real log(real x);
real log1p(real x);
real sqrt(real x);
real cbrt(real x);
real square(real x);
real floor(real x);
real ceil(real x);
real round(real x);
real trunc(real x);
real sin(real x);
real cos(real x);
real tan(real x);
real asin(real x);
real acos(real x);
real atan(real x);
real sinh(real x);
real cosh(real x);
real tanh(real x);
real asinh(real x);
real acosh(real x);
real atanh(real x);
real erf(real x);
real erfc(real x);
real lgamma(real x);
real tgamma(real x);
real digamma(real x);
real trigamma(real x);
real inv_logit(real x);
real log1p_exp(real x);
real log1m_exp(real x);
real Phi(real x);
real inv_Phi(real x);
real log_Phi__(real x);
real lambert_w0(real x);
real lambert_wm1(real x);
int is_nan(real x);
int is_inf(real x);
int to_int(data real x);
int min(int x, int y);
int max(int x, int y);
real min(real x, real y);
real max(real x, real y);
real pow(real x, real y);
real fmin(real x, real y);
real fmax(real x, real y);
real fmod(real x, real y);
real atan2(real x, real y);
real hypot(real x, real y);
real lmultiply(real x, real y);
real log_sum_exp(real x, real y);
real log_diff_exp(real x, real y);
real lbeta(real x, real y);
real gamma_p(real x, real y);
real gamma_q(real x, real y);
real log_gamma_p__(real x, real y);
real log_gamma_q__(real x, real y);
real owens_t(real x, real y);
real log_modified_bessel_first_kind(real x, real y);
real log_modified_bessel_second_kind__(real x, real y);
real bessel_first_kind(int v, real x);
real bessel_second_kind(int v, real x);
real inc_beta(real a, real b, real x);
real log_inc_beta__(real a, real b, real x);
// neg_binomial_2_log_lpmf(n | eta, phi) + lgamma(n + 1).
real neg_binomial_kernel__(int n, real eta, real phi);

// Random numbers

real std_uniform_rng__();
real std_normal_rng();
real std_gamma_rng__(real shape);
int poisson_rng__(real rate);
int binomial_rng__(int n, real p);
real von_mises_rng__(real kappa);

// Checks

void simplex__(vector x);
void ordered__(vector x);
void symmetric__(matrix x);
void cov_matrix__(matrix x);
void corr_matrix__(matrix x);
void cholesky_factor__(matrix x);
void square__(matrix x);
void same_size__(int m, int n);

// Reductions

int sum(array[] int x);
int prod(array[] int x);
int min(array[] int x);
int max(array[] int x);
real sum(array[] real x);
real sum(vector x);
real sum(row_vector x);
real sum(matrix x);
real prod(array[] real x);
real prod(vector x);
real prod(row_vector x);
real prod(matrix x);
real min(array[] real x);
real min(vector x);
real min(row_vector x);
real min(matrix x);
real max(array[] real x);
real max(vector x);
real max(row_vector x);
real max(matrix x);
real log_sum_exp(array[] real x);
real log_sum_exp(vector x);
real log_sum_exp(row_vector x);
real log_sum_exp(matrix x);
real mean(array[] real x);
real mean(vector x);
real mean(row_vector x);
real mean(matrix x);
real variance(array[] real x);
real variance(vector x);
real variance(row_vector x);
real variance(matrix x);
real sd(array[] real x);
real sd(vector x);
real sd(row_vector x);
real sd(matrix x);
real dot_product(vector x, vector y);
real dot_product(vector x, row_vector y);
real dot_product(row_vector x, vector y);
real dot_product(row_vector x, row_vector y);
real dot_product(array[] real x, array[] real y);
real dot_self(vector x);
real dot_self(row_vector x);
array[] int cumulative_sum(array[] int x);
array[] real cumulative_sum(array[] real x);
vector cumulative_sum(vector x);
row_vector cumulative_sum(row_vector x);

// Shapes

int rows(vector x);
int rows(row_vector x);
int rows(matrix x);
int cols(vector x);
int cols(row_vector x);
int cols(matrix x);
vector rep_vector(real x, int n);
row_vector rep_row_vector(real x, int n);
matrix rep_matrix(real x, int m, int n);
matrix rep_matrix(vector x, int n);
matrix rep_matrix(row_vector x, int m);
vector to_vector(array[] real x);
vector to_vector(vector x);
vector to_vector(row_vector x);
vector to_vector(matrix x);
row_vector to_row_vector(array[] real x);
row_vector to_row_vector(vector x);
row_vector to_row_vector(row_vector x);
row_vector to_row_vector(matrix x);
matrix to_matrix(vector x);
matrix to_matrix(row_vector x);
matrix to_matrix(matrix x);
matrix to_matrix(array[,] real x);
matrix to_matrix(array[] row_vector x);
matrix to_matrix(array[] real x, int m, int n);
matrix to_matrix(array[] real x, int m, int n, int column_major);
matrix to_matrix(vector x, int m, int n);
matrix to_matrix(vector x, int m, int n, int column_major);
matrix to_matrix(row_vector x, int m, int n);
matrix to_matrix(row_vector x, int m, int n, int column_major);
matrix to_matrix(matrix x, int m, int n);
matrix to_matrix(matrix x, int m, int n, int column_major);
array[,] real to_array_2d(matrix x);
vector append_row(vector x, vector y);
vector append_row(real x, vector y);
vector append_row(vector x, real y);
matrix append_row(matrix x, matrix y);
matrix append_row(matrix x, row_vector y);
matrix append_row(row_vector x, matrix y);
matrix append_row(row_vector x, row_vector y);
row_vector append_col(row_vector x, row_vector y);
row_vector append_col(real x, row_vector y);
row_vector append_col(row_vector x, real y);
matrix append_col(matrix x, matrix y);
matrix append_col(matrix x, vector y);
matrix append_col(vector x, matrix y);
matrix append_col(vector x, vector y);
row_vector transpose(vector x);
vector transpose(row_vector x);
matrix transpose(matrix x);

// Order

array[] int sort_asc(array[] int x);
array[] real sort_asc(array[] real x);
vector sort_asc(vector x);
row_vector sort_asc(row_vector x);
array[] int sort_indices_asc(array[] real x);
array[] int sort_indices_asc(vector x);
array[] int sort_indices_asc(row_vector x);
array[] int sort_desc(array[] int x);
array[] real sort_desc(array[] real x);
vector sort_desc(vector x);
row_vector sort_desc(row_vector x);
array[] int sort_indices_desc(array[] real x);
array[] int sort_indices_desc(vector x);
array[] int sort_indices_desc(row_vector x);
int rank(array[] real x, int i);
int rank(vector x, int i);
int rank(row_vector x, int i);

// Matrices

matrix cholesky_decompose(matrix A);
matrix inverse(matrix A);
matrix eigenvectors_sym(matrix A);
vector eigenvalues_sym(matrix A);
real determinant(matrix A);
real log_determinant(matrix A);
vector mdivide_left(matrix A, vector b);
matrix mdivide_left(matrix A, matrix b);
vector mdivide_left_tri_low(matrix A, vector b);
matrix mdivide_left_tri_low(matrix A, matrix b);

// Regressions: each is its distribution at the linear predictor, in every form that Stan takes.

real normal_id_glm_lpdf(vector y, matrix x, real alpha, vector beta, real sigma) {
  return normal_lupdf(y | alpha + x * beta, sigma);
}
real normal_id_glm_lpdf(vector y, matrix x, real alpha, vector beta, vector sigma) {
  return normal_lupdf(y | alpha + x * beta, sigma);
}
real normal_id_glm_lpdf(vector y, matrix x, vector alpha, vector beta, real sigma) {
  return normal_lupdf(y | alpha + x * beta, sigma);
}
real normal_id_glm_lpdf(vector y, matrix x, vector alpha, vector beta, vector sigma) {
  return normal_lupdf(y | alpha + x * beta, sigma);
}
real normal_id_glm_lpdf(vector y, row_vector x, real alpha, vector beta, real sigma) {
  return normal_lupdf(y | alpha + x * beta, sigma);
}
real normal_id_glm_lpdf(vector y, row_vector x, real alpha, vector beta, vector sigma) {
  return normal_lupdf(y | alpha + x * beta, sigma);
}
real normal_id_glm_lpdf(vector y, row_vector x, vector alpha, vector beta, real sigma) {
  return normal_lupdf(y | alpha + x * beta, sigma);
}
real normal_id_glm_lpdf(vector y, row_vector x, vector alpha, vector beta, vector sigma) {
  return normal_lupdf(y | alpha + x * beta, sigma);
}
real normal_id_glm_lpdf(real y, matrix x, real alpha, vector beta, real sigma) {
  return normal_lupdf(y | alpha + x * beta, sigma);
}
real normal_id_glm_lpdf(real y, matrix x, real alpha, vector beta, vector sigma) {
  return normal_lupdf(y | alpha + x * beta, sigma);
}
real normal_id_glm_lpdf(real y, matrix x, vector alpha, vector beta, real sigma) {
  return normal_lupdf(y | alpha + x * beta, sigma);
}
real normal_id_glm_lpdf(real y, matrix x, vector alpha, vector beta, vector sigma) {
  return normal_lupdf(y | alpha + x * beta, sigma);
}

real bernoulli_logit_glm_lpmf(array[] int y, matrix x, real alpha, vector beta) {
  return bernoulli_logit_lupmf(y | alpha + x * beta);
}
real bernoulli_logit_glm_lpmf(array[] int y, matrix x, vector alpha, vector beta) {
  return bernoulli_logit_lupmf(y | alpha + x * beta);
}
real bernoulli_logit_glm_lpmf(array[] int y, row_vector x, real alpha, vector beta) {
  return bernoulli_logit_lupmf(y | alpha + x * beta);
}
real bernoulli_logit_glm_lpmf(array[] int y, row_vector x, vector alpha, vector beta) {
  return bernoulli_logit_lupmf(y | alpha + x * beta);
}
real bernoulli_logit_glm_lpmf(int y, matrix x, real alpha, vector beta) {
  return bernoulli_logit_lupmf(y | alpha + x * beta);
}
real bernoulli_logit_glm_lpmf(int y, matrix x, vector alpha, vector beta) {
  return bernoulli_logit_lupmf(y | alpha + x * beta);
}
array[] int bernoulli_logit_glm_rng(matrix x, vector alpha, vector beta) {
  return bernoulli_logit_rng(alpha + x * beta);
}
array[] int bernoulli_logit_glm_rng(row_vector x, vector alpha, vector beta) {
  return bernoulli_logit_rng(alpha + x * beta);
}

real poisson_log_glm_lpmf(array[] int y, matrix x, real alpha, vector beta) {
  return poisson_log_lupmf(y | alpha + x * beta);
}
real poisson_log_glm_lpmf(array[] int y, matrix x, vector alpha, vector beta) {
  return poisson_log_lupmf(y | alpha + x * beta);
}
real poisson_log_glm_lpmf(array[] int y, row_vector x, real alpha, vector beta) {
  return poisson_log_lupmf(y | alpha + x * beta);
}
real poisson_log_glm_lpmf(array[] int y, row_vector x, vector alpha, vector beta) {
  return poisson_log_lupmf(y | alpha + x * beta);
}
real poisson_log_glm_lpmf(int y, matrix x, real alpha, vector beta) {
  return poisson_log_lupmf(y | alpha + x * beta);
}
real poisson_log_glm_lpmf(int y, matrix x, vector alpha, vector beta) {
  return poisson_log_lupmf(y | alpha + x * beta);
}

real neg_binomial_2_log_glm_lpmf(array[] int y, matrix x, real alpha, vector beta, real phi) {
  return neg_binomial_2_log_lupmf(y | alpha + x * beta, phi);
}
real neg_binomial_2_log_glm_lpmf(array[] int y, matrix x, vector alpha, vector beta, real phi) {
  return neg_binomial_2_log_lupmf(y | alpha + x * beta, phi);
}
real neg_binomial_2_log_glm_lpmf(array[] int y, row_vector x, real alpha, vector beta, real phi) {
  return neg_binomial_2_log_lupmf(y | alpha + x * beta, phi);
}
real neg_binomial_2_log_glm_lpmf(array[] int y, row_vector x, vector alpha, vector beta, real phi) {
  return neg_binomial_2_log_lupmf(y | alpha + x * beta, phi);
}
real neg_binomial_2_log_glm_lpmf(int y, matrix x, real alpha, vector beta, real phi) {
  return neg_binomial_2_log_lupmf(y | alpha + x * beta, phi);
}
real neg_binomial_2_log_glm_lpmf(int y, matrix x, vector alpha, vector beta, real phi) {
  return neg_binomial_2_log_lupmf(y | alpha + x * beta, phi);
}

real binomial_logit_glm_lpmf(array[] int y, array[] int N, matrix x, real alpha, vector beta) {
  return binomial_logit_lupmf(y | N, alpha + x * beta);
}
real binomial_logit_glm_lpmf(array[] int y, array[] int N, matrix x, vector alpha, vector beta) {
  return binomial_logit_lupmf(y | N, alpha + x * beta);
}
real binomial_logit_glm_lpmf(array[] int y, array[] int N, row_vector x, real alpha, vector beta) {
  return binomial_logit_lupmf(y | N, alpha + x * beta);
}
real binomial_logit_glm_lpmf(array[] int y, array[] int N, row_vector x, vector alpha,
                             vector beta) {
  return binomial_logit_lupmf(y | N, alpha + x * beta);
}
real binomial_logit_glm_lpmf(int y, int N, matrix x, real alpha, vector beta) {
  return binomial_logit_lupmf(y | N, alpha + x * beta);
}
real binomial_logit_glm_lpmf(int y, int N, matrix x, vector alpha, vector beta) {
  return binomial_logit_lupmf(y | N, alpha + x * beta);
}

real ordered_logistic_glm_lpmf(array[] int y, matrix x, vector beta, vector c) {
  return ordered_logistic_lupmf(y | x * beta, c);
}
real ordered_logistic_glm_lpmf(array[] int y, row_vector x, vector beta, vector c) {
  return ordered_logistic_lupmf(y | x * beta, c);
}
real ordered_logistic_glm_lpmf(int y, matrix x, vector beta, vector c) {
  return ordered_logistic_lupmf(y | x * beta, c);
}
real ordered_logistic_glm_lpmf(int y, row_vector x, vector beta, vector c) {
  return ordered_logistic_lupmf(y | x * beta, c);
}

array[] vector class_scores__(matrix x, vector alpha, matrix beta) {
  array[rows(x)] vector[rows(alpha)] scores;
  for (i in 1:rows(x)) scores[i] = alpha + (x[i] * beta)';
  return scores;
}
real categorical_logit_glm_lpmf(array[] int y, matrix x, vector alpha, matrix beta) {
  return categorical_logit_lupmf(y | class_scores__(x, alpha, beta));
}
real categorical_logit_glm_lpmf(array[] int y, row_vector x, vector alpha, matrix beta) {
  return categorical_logit_lupmf(y | alpha + (x * beta)');
}
real categorical_logit_glm_lpmf(int y, matrix x, vector alpha, matrix beta) {
  return categorical_logit_lupmf(y | class_scores__(x, alpha, beta));
}
real categorical_logit_glm_lpmf(int y, row_vector x, vector alpha, matrix beta) {
  return categorical_logit_lupmf(y | alpha + (x * beta)');
}

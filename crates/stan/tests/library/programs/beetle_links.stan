// One dose-response table under the logit, probit and complementary log-log links.
data {
  int N;
  array[N] int<lower=0> n, r;
  vector[N] dose;
}
transformed data {
  vector[N] z = (dose - mean(dose)) / sd(dose);
}
parameters {
  vector[3] a, b;
}
model {
  r ~ binomial_logit(n, a[1] + b[1] * z);
  r ~ binomial(n, Phi(a[2] + 0.3 * b[2] * z));
  r ~ binomial(n, inv_cloglog(a[3] + 0.2 * b[3] * z));
}
// data: {"N":6,"n":[13,12,11,9,10,8],"r":[0,0,1,4,3,5],"dose":[1.3,0.95,-0.7,-1.27,-0.62,0.04]}
// stanli: -146.226889714 -20.6117001131 -30.1311334135 -37.8660387124 -13.7311404483 -5.29313363186 -3.34107934261

// Latent utilities whose signs are the data, with bounds that vary by entry.
data {
  int N, D;
  array[N, D] int<lower=0, upper=1> y;
}
transformed data {
  array[N] vector[D] low, high;
  for (n in 1:N) for (d in 1:D) {
    low[n, d] = y[n, d] ? 0 : negative_infinity();
    high[n, d] = y[n, d] ? positive_infinity() : 0;
  }
}
parameters {
  array[N] vector<lower=low, upper=high>[D] z;
  row_vector[D] mu;
  cholesky_factor_corr[D] L;
}
model {
  L ~ lkj_corr_cholesky(4);
  z ~ multi_normal_cholesky(mu, L);
}
// data: {"N":6,"D":3,"y":[[1,1,1],[0,0,0],[0,0,0],[1,1,1],[1,1,1],[1,1,1]]}
// stanli: -8.54048135161 0.207324886185 0.193305066639 0.207432493186 -0.877525326917 -0.569305172193 -0.35405131562 -1.54354514836 -0.0367318348122 0.0806006603699 -0.00554487174841 -0.00752966374956 0.0188042739191 -0.434114720854 -0.358848088618 0.339029462992 0.106629369384 0.0981554580506 0.11797869712 0.151319125895 1.18199950868 1.22317680381 6.46389382942 7.17306687315 6.12756876338

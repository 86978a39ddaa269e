// Two sites and death, summed out by the forward algorithm. Many transitions have probability 0.
data {
  int M, T;
  array[M, T] int<lower=1, upper=3> y;
}
parameters {
  array[2] real<lower=0, upper=1> phi, psi, p;
}
transformed parameters {
  array[3] simplex[3] move, seen;
  move[1] = [phi[1] * (1 - psi[1]), phi[1] * psi[1], 1 - phi[1]]';
  move[2] = [phi[2] * psi[2], phi[2] * (1 - psi[2]), 1 - phi[2]]';
  move[3] = [0, 0, 1]';
  seen = {[p[1], 0, 1 - p[1]]', [0, p[2], 1 - p[2]]', [0, 0, 1]'};
}
model {
  for (i in 1:M) {
    array[T] vector[3] gamma;
    for (k in 1:3) gamma[1, k] = k == y[i, 1];
    for (t in 2:T) for (k in 1:3) {
      array[3] real paths;
      for (j in 1:3) paths[j] = gamma[t - 1, j] * move[j, k] * seen[k, y[i, t]];
      gamma[t, k] = sum(paths);
    }
    target += log(sum(gamma[T]));
  }
}
// data: {"M":3,"T":4,"y":[[1,3,2,3],[2,2,1,1],[1,3,3,3]]}
// stanli: -18.5708093021 0.839161764406 0.999069182945 -0.164279963355 -0.520681043727 0.353998270104 0.542376264168

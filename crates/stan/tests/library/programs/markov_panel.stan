// A continuous-time chain seen at uneven times.
data {
  int N;
  array[N] int<lower=1, upper=3> state;
  vector<lower=0>[N - 1] gap;
}
parameters {
  vector<lower=0>[4] q;
}
model {
  matrix[3, 3] Q = [[-q[1], q[1], 0], [q[2], -q[2] - q[3], q[3]], [0, q[4], -q[4]]];
  q ~ exponential(1);
  for (n in 2:N) target += log(matrix_exp(Q * gap[n - 1])[state[n - 1], state[n]]);
}
// data: {"N":6,"state":[3,2,2,1,1,1],"gap":[0.24,2.07,2.3,1.6,1.88]}
// stanli: -9.39650246018 -1.78830498682 1.1108618147 -0.864617461278 1.24192747895

// Angles around a mean direction that is a unit vector.
data {
  int N;
  vector<lower=-pi(), upper=pi()>[N] angle;
}
parameters {
  unit_vector[2] direction;
  real<lower=0> kappa;
}
model {
  angle ~ von_mises(atan2(direction[2], direction[1]), kappa);
}
// data: {"N":6,"angle":[0.72,-1.22,-2.42,-2.55,1.65,2.18]}
// stanli: -2.29727994054 -0.425074494244 3.45581943668 -2.28423190981

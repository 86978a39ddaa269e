//! Lanes of chains, vector maths, random streams and fused likelihoods.

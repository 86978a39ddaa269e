//! Scalar expression graphs, differentiated and run across lanes.

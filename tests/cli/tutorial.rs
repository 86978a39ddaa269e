//! The tutorial, as it is written.

//! R's model formulas, from text and a table to a checked design.

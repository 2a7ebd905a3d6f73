//! Preregistered computational experiments.

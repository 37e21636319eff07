//! Reading Fortran.

mod loopy;
mod numbers;
mod random;
mod reading;
mod refusals;

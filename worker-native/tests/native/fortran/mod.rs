//! Reading Fortran.

mod loopy;
mod numbers;
mod openmp;
mod random;
mod reading;
mod refusals;

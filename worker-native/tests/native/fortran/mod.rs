//! Reading Fortran.

mod numbers;
mod random;

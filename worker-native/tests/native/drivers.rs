//! Compilers and drivers that are odd, broken or absent.

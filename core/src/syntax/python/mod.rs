//! The Python subset.

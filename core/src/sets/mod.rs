//! Integer sets.

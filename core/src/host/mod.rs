//! Data on the host: sizes, seeded inputs, and the comparison of results.

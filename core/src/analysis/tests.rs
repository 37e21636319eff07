//! Verdicts on whole scripts.

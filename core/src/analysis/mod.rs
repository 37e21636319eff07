//! Dependences, verdicts and bounds.

//! What a run may call a match.

//! Playground links.

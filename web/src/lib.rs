//! What the page asks of its Web Workers, and how they answer. The page itself is in `page/`.

#![forbid(unsafe_code)]

pub mod highlight;
pub mod jobs;
pub mod runner;

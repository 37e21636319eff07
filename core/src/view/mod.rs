//! What the page draws of a step.

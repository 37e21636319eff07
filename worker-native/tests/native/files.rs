//! What the program leaves on disk.

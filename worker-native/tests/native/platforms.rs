//! Generated code, held to the rules of each platform.

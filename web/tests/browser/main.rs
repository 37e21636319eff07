//! Tests that run in Chromium. They are one crate, since each crate is a long link.

mod cases;
mod listing;

wasm_bindgen_test::wasm_bindgen_test_configure!(run_in_browser);

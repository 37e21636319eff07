//! Gives WebAssembly the stack that the compiler needs. The JavaScript API shares this file.

#[path = "../core/src/stack.rs"]
mod stack;

fn main() {
    println!("cargo::rerun-if-changed=../core/src/stack.rs");
    if std::env::var("CARGO_CFG_TARGET_FAMILY").is_ok_and(|family| family == "wasm") {
        println!("cargo::rustc-link-arg=-zstack-size={}", stack::STACK_BYTES);
    }
}

//! A kernel as a WebAssembly module of its own, which the browser compiles to machine code.

use js_sys::WebAssembly::{Instance, Memory, Module};
use js_sys::{Function, Object, Reflect, Uint8Array};
use loopscope_core::device::{Plan, device_fault};
use loopscope_core::{Diagnostic, Result, WasmModule};
use wasm_bindgen::prelude::*;

type Math = Closure<dyn Fn(i32, f64, f64, f64, f64) -> f64>;

pub struct Loaded<'a> {
    module: WasmModule<'a>,
    memory: Uint8Array,
    entry: Function,
    _math: Math,
}

impl<'a> Loaded<'a> {
    pub fn new(plan: &'a Plan) -> Result<Self> {
        let module = WasmModule::new(plan)?;
        let math = Math::new(WasmModule::math);
        let (memory, entry) = instantiate(&module.bytes, &math).map_err(fault)?;
        for (address, bytes) in module.inputs() {
            memory.subarray(address as u32, (address + bytes.len()) as u32).copy_from(bytes);
        }
        Ok(Self { module, memory, entry, _math: math })
    }

    pub fn run(&self, repeats: u32) -> Result<()> {
        (0..repeats).try_for_each(|_| self.entry.call0(&JsValue::NULL).map(drop).map_err(fault))
    }

    pub fn read(&self) -> Vec<Vec<u8>> {
        self.module
            .outputs()
            .map(|range| self.memory.subarray(range.start as u32, range.end as u32).to_vec())
            .collect()
    }
}

fn instantiate(bytes: &[u8], math: &Math) -> Result<(Uint8Array, Function), JsValue> {
    let (imports, host) = (Object::new(), Object::new());
    Reflect::set(&host, &"math".into(), math.as_ref())?;
    Reflect::set(&imports, &"host".into(), &host)?;
    let exports = Instance::new(&Module::new(&Uint8Array::from(bytes))?, &imports)?.exports();
    let memory: Memory = Reflect::get(&exports, &"memory".into())?.dyn_into()?;
    Ok((Uint8Array::new(&memory.buffer()), Reflect::get(&exports, &"run".into())?.dyn_into()?))
}

fn fault(error: JsValue) -> Diagnostic {
    device_fault(format!(
        "the browser could not run the kernel: {}",
        error.unchecked_into::<Object>().to_string()
    ))
}

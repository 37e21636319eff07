//! The page's CPU back end, run by the wasmi interpreter. Its results are the page's; its timings are not.

use loopscope_core::device::Plan;
use loopscope_core::host::Engine;
use loopscope_core::{Target, WasmModule};
use wasmi::{Linker, Memory, Module, Store, TypedFunc};

use super::{Driver, DriverStatus, Result, Runnable};

pub const NAME: &str = "the wasmi interpreter";

pub struct Wasmi;

struct RunningModule<'a> {
    module: WasmModule<'a>,
    store: Store<()>,
    memory: Memory,
    run: TypedFunc<(), ()>,
}

impl Driver for Wasmi {
    fn name(&self) -> String {
        NAME.to_owned()
    }

    fn target(&self) -> Target {
        Target::Wasm
    }

    fn engine(&self) -> Engine {
        Engine::Interpreter
    }

    fn load<'a>(&'a self, plan: &'a Plan, _: &mut Vec<String>) -> Result<Box<dyn Runnable + 'a>> {
        let (module, engine) = (WasmModule::new(plan)?, wasmi::Engine::default());
        let compiled = Module::new(&engine, &module.bytes).or_fault("compile the module")?;
        let (mut store, mut linker) = (Store::new(&engine, ()), Linker::new(&engine));
        linker.func_wrap("host", "math", WasmModule::math).or_fault("link the module")?;
        let instance = linker.instantiate_and_start(&mut store, &compiled).or_fault("start the module")?;
        let memory = instance
            .get_memory(&store, "memory")
            .ok_or("it has none")
            .or_fault("find the module's memory")?;
        let run = instance.get_typed_func(&store, "run").or_fault("find the module's entry")?;
        for (address, bytes) in module.inputs() {
            memory.write(&mut store, address, bytes).or_fault("copy the arrays")?;
        }
        Ok(Box::new(RunningModule { module, store, memory, run }))
    }
}

impl Runnable for RunningModule<'_> {
    fn run(&mut self, repeats: u32) -> Result<Option<f64>> {
        for _ in 0..repeats {
            self.run.call(&mut self.store, ()).or_fault("run the module")?;
        }
        Ok(None)
    }

    fn read(&mut self) -> Result<Vec<Vec<u8>>> {
        let memory = self.memory.data(&self.store);
        Ok(self.module.outputs().map(|place| memory[place].to_vec()).collect())
    }
}

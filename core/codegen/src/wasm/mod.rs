//! A run as one WebAssembly module, with SIMD128 for vectors.

mod function;
mod halves;
mod host;
mod numbers;
mod places;
mod simd;
mod values;

use std::ops::Range;

use base::{Cause, Diagnostic, Result, Span, budget};
use function::FunctionWriter;
use wasm_encoder::Instruction::*;
use wasm_encoder::{
    BlockType, CodeSection, EntityType, ExportKind, ExportSection, Function, FunctionSection, ImportSection,
    MemArg, MemArgTarget, MemorySection, MemoryType, Module, TypeSection, ValType,
};

use crate::plan::Plan;

/// The most memory that a module may have. Every address then fits an int32.
const MAX_MEMORY: usize = 1 << 30;
const PAGE: usize = 1 << 16;
/// Arrays start on a cache line.
const LINE: usize = 64;
/// In the table of dispatches, each is the number of its launch, and then its scalars from this offset on.
const SCALARS_AT: usize = 16;

/// The module for a [`Plan`] whose target is [`ir::Target::Wasm`].
///
/// To run it, instantiate `bytes` with [`Self::math`] as the import `host.math`, copy [`Self::inputs`] into
/// the export `memory`, call the export `run`, and read [`Self::outputs`] for [`Plan::unpack`].
pub struct WasmModule<'a> {
    pub bytes: Vec<u8>,
    plan: &'a Plan,
    /// Where each buffer lies in memory.
    buffers: Vec<Range<usize>>,
    /// It lies at address 0.
    dispatches: Vec<u8>,
}

/// Hands out memory from the bottom up.
struct Arena {
    end: usize,
}

impl Arena {
    fn take(&mut self, bytes: usize) -> Result<Range<usize>> {
        let start = self.end.next_multiple_of(LINE);
        self.end = start.checked_add(bytes).filter(|end| *end <= MAX_MEMORY).ok_or_else(|| {
            let message = format!("at these sizes, the arrays take more than {} GiB", MAX_MEMORY >> 30);
            Diagnostic::error(Span::NONE, message).because(Cause::Limit).hint("choose smaller sizes")
        })?;
        Ok(start..self.end)
    }
}

impl<'a> WasmModule<'a> {
    pub fn new(plan: &'a Plan) -> Result<Self> {
        budget::stage("writing this kernel's module", || Self::write(plan))
    }

    fn write(plan: &'a Plan) -> Result<Self> {
        let stride = SCALARS_AT + plan.dispatches.iter().map(|it| it.scalars.len()).max().unwrap_or(0);
        let stride = stride.next_multiple_of(SCALARS_AT);
        let mut dispatches = vec![0; stride * plan.dispatches.len()];
        for (row, dispatch) in dispatches.chunks_mut(stride).zip(&plan.dispatches) {
            row[..4].copy_from_slice(&(dispatch.launch as u32).to_le_bytes());
            row[SCALARS_AT..][..dispatch.scalars.len()].copy_from_slice(&dispatch.scalars);
        }
        let mut arena = Arena { end: dispatches.len() };
        let buffers = plan.buffers.iter().map(|it| arena.take(it.bytes.len())).collect::<Result<Vec<_>>>()?;
        let mut functions = Vec::new();
        for number in 0..plan.launches.len() {
            functions.push(FunctionWriter::launch(plan, number, &buffers, &mut arena)?);
        }
        functions.push(driver(plan.launches.len(), dispatches.len(), stride));
        Ok(Self { bytes: assemble(&functions, arena.end), plan, buffers, dispatches })
    }

    /// Each address in memory, and the bytes that go there.
    pub fn inputs(&self) -> impl Iterator<Item = (usize, &[u8])> {
        let buffers = self.buffers.iter().zip(&self.plan.buffers);
        buffers.map(|(place, buffer)| (place.start, &buffer.bytes[..])).chain([(0, &self.dispatches[..])])
    }

    /// Where each of [`Plan::written`] lies in memory.
    pub fn outputs(&self) -> impl Iterator<Item = Range<usize>> {
        self.plan.written().map(|buffer| self.buffers[buffer].clone())
    }

    /// The functions that WebAssembly has no instruction for.
    pub fn math(code: i32, a: f64, b: f64, c: f64, d: f64) -> f64 {
        host::evaluate(code, [a, b, c, d])
    }
}

/// The import comes first among the functions, then the launches, then `run`.
const MATH: u32 = 0;

/// `run` makes each dispatch in the table.
fn driver(launches: usize, table_bytes: usize, stride: usize) -> Function {
    let row = 0;
    let mut code = vec![Loop(BlockType::Empty), LocalGet(row), I32Const(table_bytes as i32), I32LtU];
    code.push(If(BlockType::Empty));
    for launch in 0..launches as u32 {
        code.extend([LocalGet(row), I32Load(at(0)), I32Const(launch as i32), I32Eq, If(BlockType::Empty)]);
        code.extend([LocalGet(row), Call(MATH + 1 + launch), End]);
    }
    code.extend([LocalGet(row), I32Const(stride as i32), I32Add, LocalSet(row)]);
    code.extend([Br(1), End, End, End]);
    let mut function = Function::new([(1, ValType::I32)]);
    for instruction in &code {
        function.instruction(instruction);
    }
    function
}

/// An access this far past the address on the stack.
fn at(offset: usize) -> MemArg {
    MemArg { offset: offset as u64, align: 0, target: MemArgTarget::Memory(0), ordering: None }
}

fn assemble(functions: &[Function], memory_bytes: usize) -> Vec<u8> {
    use ValType::{F64, I32};
    let mut types = TypeSection::new();
    let (math_type, launch_type, run_type) = (0, 1, 2);
    types.ty().function([I32, F64, F64, F64, F64], [F64]);
    types.ty().function([I32], []);
    types.ty().function([], []);
    let mut imports = ImportSection::new();
    imports.import("host", "math", EntityType::Function(math_type));
    let (mut signatures, mut code) = (FunctionSection::new(), CodeSection::new());
    for (number, function) in functions.iter().enumerate() {
        signatures.function(if number + 1 < functions.len() { launch_type } else { run_type });
        code.function(function);
    }
    let mut memories = MemorySection::new();
    let pages = (memory_bytes / PAGE + 1) as u64;
    let maximum = Some(pages);
    memories.memory(MemoryType {
        minimum: pages,
        maximum,
        memory64: false,
        shared: false,
        page_size_log2: None,
    });
    let mut exports = ExportSection::new();
    exports.export("memory", ExportKind::Memory, 0).export(
        "run",
        ExportKind::Func,
        MATH + functions.len() as u32,
    );
    let mut module = Module::new();
    module.section(&types).section(&imports).section(&signatures).section(&memories).section(&exports);
    module.section(&code);
    module.finish()
}

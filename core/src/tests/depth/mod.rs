//! Input as deep as the limits allow fits in [`STACK_BYTES`]. An overflow ends the tests, and names the kind of input.

mod scripts;

use base::{Cause, Diagnostic, Result};
use codegen::{Plan, WasmModule};
use ir::Target;
use ir::data::Arrays;

use crate::host::{Request, Run};
use crate::view::LoopTree;
use crate::{Document, Language, STACK_BYTES, script_from};

/// Gives each input to `work` on a thread that is named after its kind, and lists the faults.
fn faults(inputs: Vec<(&str, String)>, work: fn(&str) -> Result<()>) -> Vec<String> {
    let fault = |(kind, input): (&str, String)| {
        let thread = std::thread::Builder::new().name(kind.to_owned()).stack_size(STACK_BYTES);
        let error = thread.spawn(move || work(&input)).unwrap().join().unwrap().err()?;
        Some(format!("{kind}: {}", error.message))
    };
    inputs.into_iter().filter_map(fault).collect()
}

fn checked(script: &str) -> Result<Document> {
    let document = Document::new(script);
    document.check().diagnostics.into_iter().find(Diagnostic::is_error).map_or(Ok(document), Err)
}

fn through_every_stage(script: &str) -> Result<()> {
    let document = checked(script)?;
    let last = document.last_step()?;
    for target in [Target::OpenCl, Target::C, Target::Wgsl, Target::Cuda] {
        document.generate(last, target)?;
    }
    document.export_for_loopy(last)?;
    LoopTree::new(&document, last)?;
    let run = Run::new(&document, None, &Request::default(), Arrays::new())?;
    run.interpret()?;
    run.reference(None)?;
    WasmModule::new(&Plan::new(&run, Target::Wasm)?).map(drop)
}

#[test]
fn the_deepest_scripts_go_through_every_stage() {
    assert_eq!(faults(scripts::admitted(), through_every_stage), [""; 0]);
}

#[test]
fn the_deepest_c_goes_through_every_stage() {
    assert_eq!(
        faults(scripts::nests_of_c(), |c| through_every_stage(&script_from(Language::C, c)?)),
        [""; 0]
    );
}

#[test]
fn deeper_scripts_are_refused_by_a_limit() {
    let is_refused = |script: &str| match through_every_stage(script) {
        Err(error) if error.cause == Cause::Limit => Ok(()),
        other => other.and(Err(Diagnostic::internal("it was admitted"))),
    };
    assert_eq!(faults(scripts::refused(), is_refused), [""; 0]);
}

//! `add_nosync`.

use base::{Diagnostic, Name, Result};
use ir::kernel::Kernel;

use crate::script::{Body, Call, Function};
use crate::transform::matching;

pub const ADD_NOSYNC: Function = Function {
    name: "lp.add_nosync",
    parameters: "kernel, scope, source, sink, bidirectional=False, force=False, empty_ok=False",
    help: "Keeps barriers from being inserted between `source` and the statements of `sink` that depend on it, or \
           all of them with `force`. The verdict says whether one was needed.",
    example: r#"knl = lp.make_kernel("{[i]: 0 <= i < 16}", ["<> t[i] = 2*a[i] {id=put}", "b[i] = t[i] {id=get}"])
knl = lp.tag_inames(knl, "i:l.0")
knl = lp.add_nosync(knl, "local", "id:put", "id:get")"#,
    body: Body::Step(add_nosync),
};

fn add_nosync(call: &mut Call) -> Result<Kernel> {
    let (mut kernel, scope) = (call.kernel()?, call.get("scope")?.text()?);
    const SCOPES: [&str; 3] = ["local", "global", "any"];
    if !SCOPES.contains(&scope.as_str()) {
        return Err(Diagnostic::unknown(scope.span(), "scope", scope.as_str(), SCOPES));
    }
    let (sources, sinks) = (matching(&kernel, &call.get("source")?)?, matching(&kernel, &call.get("sink")?)?);
    let force = call.flag("force", false)?;
    let mut pairs: Vec<(Name, Name)> = Vec::new();
    for sink in kernel.statements.iter().filter(|statement| sinks.contains(&statement.id)) {
        let awaited = sources.iter().filter(|source| force || kernel.depends_on(sink, source));
        pairs.extend(awaited.map(|source| (sink.id, *source)));
    }
    if pairs.is_empty() && !call.flag("empty_ok", false)? {
        return Err(Diagnostic::error(
            call.span,
            "nothing in `sink` depends on anything in `source`, so this has no effect",
        )
        .hint("pass `force=True` to add it all the same"));
    }
    if call.flag("bidirectional", false)? {
        pairs.extend(pairs.clone().into_iter().map(|(sink, source)| (source, sink)));
    }
    // Global barriers are never inserted, so there is nothing to keep out in that scope.
    for statement in kernel.statements.iter_mut().filter(|_| scope.as_str() != "global") {
        statement
            .no_sync_with
            .extend(pairs.iter().filter(|(id, _)| *id == statement.id).map(|(_, other)| *other));
    }
    Ok(kernel)
}

//! `add_nosync`.

use base::{Diagnostic, Name, Result};

use crate::kernel::Kernel;
use crate::notation::{Match, Text};
use crate::step::names::matching;
use crate::step::vocabulary::{one_of, spelling};
use crate::step::{Argument, Call, Datum, Declared, Transform};

parameters! {
    pub struct AddNosync {
        kernel: Kernel,
        scope: SyncScope,
        source: Match,
        sink: Match,
        bidirectional: bool = false,
        force: bool = false,
        empty_ok: bool = false,
    }
}

impl Declared for AddNosync {
    const NAME: &str = "lp.add_nosync";
    const HELP: &str = "Keeps barriers from being inserted between `source` and the statements of `sink` \
        that depend on it, or all of them with `force`. The verdict says whether one was needed.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i]: 0 <= i < 16}", ["<> t[i] = 2*a[i] {id=put}", "b[i] = t[i] {id=get}"])
knl = lp.tag_inames(knl, "i:l.0")
knl = lp.add_nosync(knl, "local", "id:put", "id:get")"#;
}

impl Transform for AddNosync {
    fn transform(&self, mut kernel: Kernel, call: &mut Call) -> Result<Kernel> {
        let (sources, sinks) = (matching(&kernel, &self.source)?, matching(&kernel, &self.sink)?);

        let mut pairs: Vec<(Name, Name)> = Vec::new();
        for sink in kernel.statements.iter().filter(|statement| sinks.contains(&statement.id)) {
            let awaited = sources.iter().filter(|source| self.force || kernel.depends_on(sink, source));
            pairs.extend(awaited.map(|source| (sink.id, *source)));
        }
        if pairs.is_empty() && !self.empty_ok {
            return Err(Diagnostic::error(
                call.span,
                "nothing in `sink` depends on anything in `source`, so this has no effect",
            )
            .hint("pass `force=True` to add it all the same"));
        }
        if self.bidirectional {
            pairs.extend(pairs.clone().into_iter().map(|(sink, source)| (source, sink)));
        }
        // Only local barriers are ever left out.
        for statement in kernel.statements.iter_mut().filter(|_| self.scope != SyncScope::Global) {
            statement
                .no_sync_with
                .extend(pairs.iter().filter(|(id, _)| *id == statement.id).map(|(_, other)| *other));
        }
        Ok(kernel)
    }
}

/// The barriers that are to be kept out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SyncScope {
    Local,
    Global,
    Any,
}

const SCOPES: &[(&str, SyncScope)] =
    &[("local", SyncScope::Local), ("global", SyncScope::Global), ("any", SyncScope::Any)];

impl Argument for SyncScope {
    fn read(datum: &Datum) -> Result<Self> {
        let text = Text::read(datum)?;
        one_of(SCOPES, text.as_str(), "scope", text.span())
    }

    fn write(&self) -> Datum {
        spelling(SCOPES, self)
    }
}

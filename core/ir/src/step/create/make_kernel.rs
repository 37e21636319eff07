//! `make_kernel` and `make_function`.

use base::sets::with_budget;
use base::{Diagnostic, Name, Result};

use super::fix_parameters;
use crate::build::declaration::Declaration;
use crate::build::{Source, build};
use crate::kernel::{Dtype, Expr, Kernel};
use crate::notation::{Named, Text, identifier, parse_domain};
use crate::step::{
    Argument, Assumptions, Call, Datum, DatumKind, Declared, Declarer, Dict, InstructionItem, Make, Names,
    Nonempty, Options, Order, Parents, Spanned,
};

/// The most set work for projecting one kernel's domains and inferring its shapes.
const MAX_CREATION_WORK: u64 = 30_000_000;

const DEFAULT_NAME: &str = "loopy_kernel";

parameters! {
    pub struct MakeKernel {
        domains: Vec<Text>,
        instructions: Vec<InstructionItem>,
        kernel_data: KernelData = KernelData::open(),
        /,
        *,
        ..keywords: KernelKeywords,
    }
}

impl Declared for MakeKernel {
    const NAME: &str = "lp.make_kernel";
    const HELP: &str = "Makes a kernel from loop domains and statements. `domains` is a set in isl's \
        notation, or a list of them. `kernel_data` declares arguments and temporaries, and `...` in it \
        infers the rest. A statement that reads a variable with exactly one writer runs after that writer; \
        with `seq_dependencies=True` each runs after the one above it instead.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel(
    "{[i, k]: 0 <= i, k < n}",
    "y[i] = sum(k, a[i, k]*x[k])",
    assumptions="n >= 1")"#;
}

impl Make for MakeKernel {
    fn make(&self, _: Parents, call: &mut Call) -> Result<Kernel> {
        self.keywords.build(source(&self.domains, &self.instructions, &self.kernel_data)?, DEFAULT_NAME, call)
    }
}

parameters! {
    pub struct MakeFunction {
        domains: Vec<Text>,
        instructions: Vec<InstructionItem>,
        kernel_data: KernelData = KernelData::open(),
        /,
        *,
        ..keywords: KernelKeywords,
    }
}

impl Declared for MakeFunction {
    const NAME: &str = "lp.make_function";
    const HELP: &str = "Makes a kernel for other kernels to call. A call passes its inputs in the order of \
        its arguments, and assigns its outputs in that order too. `merge` puts it together with its caller.";
    const EXAMPLE: &str = r#"twice = lp.make_function("{[j]: 0 <= j < 3}", "y[j] = 2*x[j]", name="twice")
knl = lp.make_kernel("{[i, p, q]: 0 <= i < n and 0 <= p, q < 3}", "[p]: b[i, p] = twice([q]: a[i, q])")
knl = lp.merge([knl, twice])"#;
}

impl Make for MakeFunction {
    fn make(&self, _: Parents, call: &mut Call) -> Result<Kernel> {
        let kernel = self.keywords.build(
            source(&self.domains, &self.instructions, &self.kernel_data)?,
            DEFAULT_NAME,
            call,
        )?;
        Ok(Kernel { is_function: true, ..kernel })
    }
}

/// The statements are parsed here and not one by one, since a block may span several texts.
pub(super) fn source(
    domains: &[Text],
    instructions: &[InstructionItem],
    KernelData(data): &KernelData,
) -> Result<Source> {
    let domains = domains.iter().map(parse_domain).collect::<Result<_>>()?;
    let mut source = Source { domains, is_complete: true, ..Source::default() };
    instructions.iter().try_for_each(|item| item.add_to(&mut source.listing))?;
    source.listing.finish()?;
    for item in data {
        match item {
            DataItem::Rest => source.is_complete = false,
            DataItem::Name(named) => source.declarations.push(Declaration::by_name(*named)),
            DataItem::Declared(declarer) => source.declarations.extend(declarer.declarations()?),
        }
    }
    Ok(source)
}

#[derive(Clone, Debug)]
pub struct KernelData(pub Vec<DataItem>);

#[derive(Clone, Debug)]
pub enum DataItem {
    /// `...`: the arguments that are not listed are inferred.
    Rest,
    /// It only fixes the argument's position.
    Name(Named),
    Declared(Declarer),
}

impl KernelData {
    fn open() -> Self {
        Self(vec![DataItem::Rest])
    }
}

impl Argument for KernelData {
    fn read(datum: &Datum) -> Result<Self> {
        let mut items = Vec::new();
        for item in datum.one_or_many() {
            match &item.kind {
                DatumKind::Ellipsis => items.push(DataItem::Rest),
                DatumKind::Text(text) => {
                    for field in text.fields(',') {
                        let is_rest = field.as_str() == "...";
                        items.push(if is_rest {
                            DataItem::Rest
                        } else {
                            DataItem::Name(identifier(&field)?)
                        });
                    }
                }
                _ => items.push(DataItem::Declared(Declarer::read(item)?)),
            }
        }
        Ok(Self(items))
    }

    fn write(&self) -> Datum {
        Datum::list(self.0.iter().map(|item| match item {
            DataItem::Rest => DatumKind::Ellipsis.into(),
            DataItem::Name(named) => named.write(),
            DataItem::Declared(declarer) => declarer.write(),
        }))
    }
}

parameters! {
    /// The keywords of every step that makes a kernel from statements.
    pub struct KernelKeywords {
        name: Option<Named> = None,
        assumptions: Option<Assumptions> = None,
        seq_dependencies: bool = false,
        fixed_parameters: Option<Dict<Named, Spanned<Expr>>> = None,
        default_order: Order = Order::C,
        _ default_offset,
        index_dtype: Option<Spanned<Dtype>> = None,
        loop_priority: Option<Vec<Names>> = None,
        temporary_variables: Option<Dict<Text, Declarer>> = None,
        substitutions: Option<Dict<Text, InstructionItem>> = None,
        iname_slab_increments: Option<Dict<Named, (u32, u32)>> = None,
        options: Options = Options::new(),
        _ silenced_warnings = (),
        _ target,
        _ lang_version,
        _ tags,
        _ applied_iname_rewrites,
        preambles: Spanned<Nonempty> = Nonempty(false).into(),
        preamble_generators: Spanned<Nonempty> = Nonempty(false).into(),
        symbol_manglers: Spanned<Nonempty> = Nonempty(false).into(),
    }
}

impl KernelKeywords {
    pub(super) fn build(&self, mut source: Source, default_name: &str, call: &mut Call) -> Result<Kernel> {
        let name = self.name.map_or_else(|| Name::new(default_name), |named| named.name);
        for (_, rule) in Dict::entries(&self.substitutions) {
            rule.add_to(&mut source.listing)?;
        }
        for (_, temporary) in Dict::entries(&self.temporary_variables) {
            source.declarations.extend(temporary.declarations()?);
        }
        if let Some(assumptions) = &self.assumptions {
            source.assumptions = assumptions.conjunction()?;
        }
        source.in_sequence = self.seq_dependencies;
        source.fortran = self.default_order == Order::F;
        if let Some(dtype) = &self.index_dtype {
            if !dtype.as_scalar().is_some_and(|scalar| scalar.is_signed()) {
                return Err(Diagnostic::error(dtype.span, "`index_dtype` must be a signed integer type"));
            }
            source.size_type = Some(dtype.value.clone());
        }

        let mut notes = Vec::new();
        let mut kernel = with_budget(MAX_CREATION_WORK, || build(name, source, call.span, &mut notes))?;
        notes.into_iter().for_each(|note| call.report(note));
        for (name, value) in Dict::entries(&self.fixed_parameters) {
            if !fix_parameters::is_stray(&kernel, &name.name) {
                fix_parameters::fix(&mut kernel, name, value)?;
            }
        }
        kernel.inserts_global_barriers = self.options.insert_gbarriers;
        self.arrange_loops(&mut kernel)?;
        self.note_ignored_text(call);
        Ok(kernel)
    }

    fn arrange_loops(&self, kernel: &mut Kernel) -> Result<()> {
        for nest in self.loop_priority.iter().flatten() {
            kernel.prioritize(nest.inames(kernel)?, nest.span);
        }
        for (named, slabs) in Dict::entries(&self.iname_slab_increments) {
            kernel.find_iname(&named.name, named.span)?;
            if let Some(iname) = kernel.iname_mut(&named.name) {
                iname.slabs = *slabs;
            }
        }
        Ok(())
    }

    fn note_ignored_text(&self, call: &mut Call) {
        let lists = [
            ("preambles", self.preambles),
            ("preamble_generators", self.preamble_generators),
            ("symbol_manglers", self.symbol_manglers),
        ];
        for (parameter, list) in lists.into_iter().filter(|(_, list)| list.0) {
            let message =
                format!("`{parameter}` is ignored: no text from a script goes into the generated code");
            call.report(Diagnostic::note(list.span, message).hint("structs are declared from their dtypes"));
        }
    }
}

//! From what a script wrote to a kernel in which nothing is left to infer but types.

mod arguments;
mod binders;
pub mod declaration;
mod dependencies;
mod dim_tags;
mod domains;
mod inames;
mod notes;
mod shapes;
mod slices;
mod spelling;

pub use dependencies::check_acyclic;
pub use dim_tags::parse_dim_tags;
pub use shapes::extent;

use std::collections::BTreeSet;

use base::sets::{Basic, Set};
use base::sorting::Gathering;
use base::{Diagnostic, Name, Result, Span};

use self::declaration::Declaration;
use self::domains::Domains;
use crate::kernel::{Action, Dtype, Expr, ExprKind, Iname, Kernel, Role, Roster, Statement, Tag};
use crate::notation::{Domain, Instruction, Listing, Text, parse_domain};

#[derive(Default)]
pub struct Source {
    pub domains: Vec<Domain>,
    pub listing: Listing,
    pub declarations: Vec<Declaration>,
    /// `kernel_data` is given and has no `...`.
    pub is_complete: bool,
    pub assumptions: Basic,
    pub in_sequence: bool,
    /// Arrays are column-major unless they say otherwise.
    pub fortran: bool,
    pub size_type: Option<Dtype>,
}

impl Source {
    /// The source of a kernel whose text is made up for the call at `span`.
    pub fn generated(domain: &str, statement: &str, span: Span) -> Result<Self> {
        let mut source =
            Self { domains: vec![parse_domain(&Text::synthetic(domain, span))?], ..Self::default() };
        source.listing.read(&Text::synthetic(statement, span))?;
        Ok(source)
    }
}

pub fn build(name: Name, mut source: Source, span: Span, notes: &mut Vec<Diagnostic>) -> Result<Kernel> {
    let mut domains = Domains::new(std::mem::take(&mut source.domains), source.assumptions.clone())?;
    let instructions = &source.listing.instructions;
    let mut kernel = Kernel {
        name,
        inames: domains.inames().map(|iname| Iname::new(iname.name, Tag::None, iname.span)).collect(),
        variables: Roster::default(),
        statements: instructions.iter().zip(ids(instructions)?).map(statement).collect(),
        rules: source.listing.rules.clone().into(),
        assumptions: source.assumptions.clone(),
        nestings: Vec::new(),
        priorities: Vec::new(),
        callees: Vec::new(),
        is_function: false,
        inserts_global_barriers: false,
        uses_subgroups: false,
        turns: Vec::new(),
        heading: None,
        span,
    };
    resolve_rules(&mut kernel, &source, &domains)?;
    resolve_constants(&mut kernel, &source, &domains);
    binders::find_extrema(&mut kernel, instructions);
    arguments::declare(&mut kernel, &source, &domains, notes)?;
    domains.find_temporaries(&kernel)?;
    inames::duplicate(&mut kernel, &mut source.listing.instructions, &mut domains)?;
    inames::assign(&mut kernel, &source.listing.instructions, &domains)?;
    binders::bound(&mut kernel, &domains)?;
    slices::to_sub_arrays(&mut kernel)?;
    shapes::infer(&mut kernel, &source)?;
    arguments::type_sizes(&mut kernel, &source, &domains);
    inames::widen(&mut kernel, &source);
    dependencies::resolve(&mut kernel, &source, notes)?;
    notes.extend(spelling::slips(&kernel, &source));
    notes::departures(&kernel, &source.listing, notes);
    Ok(kernel)
}

/// Each statement's id. Those that are written out are taken first, so a generated one never clashes.
fn ids(instructions: &[Instruction]) -> Result<Vec<Name>> {
    let mut taken = BTreeSet::new();
    for id in instructions.iter().filter_map(|instruction| instruction.attributes.id.as_ref()) {
        if !taken.insert(id.name) {
            return Err(Diagnostic::error(id.span, format!("two statements have the id `{}`", id.name))
                .hint("`id_prefix=` numbers them"));
        }
    }
    let mut latest = Name::new("insn");
    let id = |Instruction { attributes, .. }: &Instruction| {
        if let Some(id) = &attributes.id {
            return id.name;
        }
        let id = Name::fresh(attributes.id_prefix.as_ref().unwrap_or(&latest), |id| taken.contains(id));
        if attributes.id_prefix.is_none() {
            latest = id;
        }
        taken.insert(id);
        id
    };
    Ok(instructions.iter().map(id).collect())
}

fn statement((instruction, id): (&Instruction, Name)) -> Statement {
    let (mut action, attributes) = (instruction.action.clone(), &instruction.attributes);
    if let Action::Assign { atomic, .. } = &mut action {
        *atomic = attributes.atomic;
    }
    Statement {
        predicates: attributes.predicates.clone(),
        priority: attributes.priority,
        tags: attributes.tags.clone(),
        ..Statement::new(id, action, Vec::new(), Set::universe(), Role::Written, instruction.span)
    }
}

/// Makes each bare use of a rule a call, and checks that the rules expand.
fn resolve_rules(kernel: &mut Kernel, source: &Source, domains: &Domains) -> Result<()> {
    let names: Vec<Name> = kernel.rules.iter().map(|rule| rule.name).collect();
    let as_calls = |expr: &Expr, parameters: &[Name]| {
        expr.rewrite(&mut |node| match node.kind() {
            ExprKind::Var(name) if names.contains(name) && !parameters.contains(name) => {
                Some(Expr::call(name, Vec::new()))
            }
            ExprKind::Call { function, tag: Some(_), args }
                if args.is_empty() && !names.contains(function) =>
            {
                Some(Expr::var(function))
            }
            // Scripts from before these were types may have rules of their names.
            ExprKind::Cast(Dtype::Scalar(half), operand) if half.is_half() => {
                let rule = names.iter().find(|name| **name == *half.name())?;
                Some(Expr::call(rule, vec![operand.clone()]))
            }
            _ => None,
        })
    };
    for (at, rule) in kernel.rules.iter_mut().enumerate() {
        if names[..at].contains(&rule.name) {
            return Err(Diagnostic::error(rule.span, format!("the rule `{}` is defined twice", rule.name)));
        }
        if domains.inames().copied().chain(domains.parameters()).any(|it| it.name == rule.name)
            || source.assumptions.mentions(&rule.name)
        {
            let message = format!("`{}` is a loop or a size, so it cannot be a rule too", rule.name);
            return Err(Diagnostic::error(rule.span, message));
        }
        rule.body = as_calls(&rule.body, &rule.parameters);
    }
    for statement in &mut kernel.statements {
        if let Some(name) = names.iter().find(|name| statement.writes(name)) {
            return Err(Diagnostic::error(
                statement.span,
                format!("`{name}` is a rule, so it cannot be assigned to"),
            ));
        }
        statement.exprs_mut().for_each(|expr| *expr = as_calls(expr, &[]));
    }
    for expr in kernel.statements.iter().flat_map(Statement::exprs) {
        kernel.expand_rules(expr)?;
    }
    Ok(())
}

/// Makes literals of `nan` and its kin, unless the script has a variable, a loop or a size of that name.
fn resolve_constants(kernel: &mut Kernel, source: &Source, domains: &Domains) {
    let written = kernel.statements.iter().flat_map(Statement::targets).filter_map(Expr::variable).copied();
    let declared = source.declarations.iter().map(|declaration| declaration.variable.name);
    let in_domains = domains.inames().copied().chain(domains.parameters()).map(|named| named.name);
    let taken: BTreeSet<Name> = written.chain(declared).chain(in_domains).gather();
    for expr in kernel.statements.iter_mut().flat_map(Statement::exprs_mut) {
        *expr = expr.with_constants(&|name| taken.contains(name));
    }
    for rule in &mut kernel.rules {
        rule.body = rule.body.with_constants(&|name| taken.contains(name) || rule.parameters.contains(name));
    }
}

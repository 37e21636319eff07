//! Statements and rules given as objects, not as text.

use base::{Result, Span};

use crate::kernel::{Action, BarrierKind, Dtype, Expr, Rule};
use crate::notation::{Attributes, Instruction, Listing, Named, Selector, Text, parse_targets};
use crate::step::{Argument, Datum, DatumKind, Declared, Names, Nonempty, Spanned};

parameters! {
    pub struct Assignment {
        assignee: Assignees,
        expression: Assigned,
        ..keywords: InstructionKeywords,
        temp_var_type: Option<Optional> = None,
        atomicity: Nonempty = Nonempty(false),
        depends_on: Option<Vec<Text>> = None,
    }
}

impl Declared for Assignment {
    const NAME: &str = "lp.Assignment";
    const HELP: &str = "An assignment for the list of `instructions`, with keywords in place of the \
        attributes in braces. `temp_var_type=lp.Optional(None)` declares its target as `<>` does.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", [
    lp.Assignment("b[i]", "2*a[i]", id="double"),
    lp.Assignment("b[i]", "b[i] + 1", depends_on=frozenset(["double"]))])"#;
}

parameters! {
    pub struct CallInstruction {
        assignees: Assignees,
        expression: Expr,
        ..keywords: InstructionKeywords,
        temp_var_types: Option<Vec<Optional>> = None,
        depends_on: Option<Vec<Text>> = None,
    }
}

impl Declared for CallInstruction {
    const NAME: &str = "lp.CallInstruction";
    const HELP: &str = "An assignment of several results, for the list of `instructions`.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[k]: 0 <= k < 9}", [lp.CallInstruction("best, where", "argmax(k, a[k], k)")])"#;
}

parameters! {
    pub struct NoOpInstruction {
        ..keywords: InstructionKeywords,
        depends_on: Option<Vec<Text>> = None,
    }
}

impl Declared for NoOpInstruction {
    const NAME: &str = "lp.NoOpInstruction";
    const HELP: &str = "A statement that does nothing, like `... nop`. Others can depend on it in place of \
        all that it depends on.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i, j]: 0 <= i, j < n}", [
    "a[i] = i {id=fill}",
    lp.NoOpInstruction(id="filled", depends_on=frozenset(["fill"])),
    "a[j] = 2*a[j] {dep=filled}"])"#;
}

parameters! {
    pub struct BarrierInstruction {
        ..keywords: InstructionKeywords,
        synchronization_kind: BarrierKind = BarrierKind::Global,
        _ mem_kind = "local",
        depends_on: Option<Vec<Text>> = None,
    }
}

impl Declared for BarrierInstruction {
    const NAME: &str = "lp.BarrierInstruction";
    const HELP: &str = "A barrier for the list of `instructions`, like `... gbarrier` or `... lbarrier`.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i, j]: 0 <= i, j < n}", [
    "b[i] = 2*a[i] {id=first}",
    lp.BarrierInstruction("wait", depends_on=frozenset(["first"])),
    "c[j] = b[n - 1 - j] {dep=wait}"])"#;
}

parameters! {
    pub struct SubstitutionRule {
        name: Named,
        arguments: Names,
        expression: Expr,
    }
}

impl Declared for SubstitutionRule {
    const NAME: &str = "lp.SubstitutionRule";
    const HELP: &str = "A rule for the list of `instructions`, like `name(arguments) := expression`.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", [
    lp.SubstitutionRule("square", ("x",), "x*x"),
    "b[i] = square(a[i])"])"#;
}

parameters! {
    pub struct Optional {
        value: TemporaryType = TemporaryType::Undeclared,
        /,
    }
}

impl Declared for Optional {
    const NAME: &str = "lp.Optional";
    const HELP: &str = "Wraps the `temp_var_type` of an `Assignment`. With a type or `None` it declares a \
        temporary, and with nothing it declares none.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", [
    lp.Assignment("t", "2*a[i]", temp_var_type=lp.Optional(np.float32)),
    "b[i] = t*t"])"#;
}

parameters! {
    pub struct UniqueName {
        name: Named,
    }
}

impl Declared for UniqueName {
    const NAME: &str = "lp.UniqueName";
    const HELP: &str =
        "As the `id` of a statement, a prefix that is numbered if it is taken, like `id_prefix=`.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i]: 0 <= i < n}",
    [lp.Assignment(name + "[i]", "2*a[i]", id=lp.UniqueName("store")) for name in "bc"])"#;
}

#[derive(Clone, Copy, Debug)]
pub enum InstructionId {
    Exact(Named),
    Prefix(Named),
}

impl Argument for InstructionId {
    fn read(datum: &Datum) -> Result<Self> {
        match datum.record::<UniqueName>() {
            Some(unique) => Ok(Self::Prefix(unique.name)),
            None => Named::read(datum).map(Self::Exact),
        }
    }

    fn write(&self) -> Datum {
        match self {
            Self::Exact(id) => id.write(),
            Self::Prefix(prefix) => Datum::of_record(&UniqueName::new(*prefix)),
        }
    }
}

/// An item of `instructions`.
#[derive(Clone, Debug)]
pub enum InstructionItem {
    Text(Text),
    Assignment(Box<Spanned<Assignment>>),
    Call(Box<Spanned<CallInstruction>>),
    NoOp(Box<Spanned<NoOpInstruction>>),
    Barrier(Box<Spanned<BarrierInstruction>>),
    Rule(Box<Spanned<SubstitutionRule>>),
}

impl Argument for InstructionItem {
    fn read(datum: &Datum) -> Result<Self> {
        let record = (datum.record().map(Box::new).map(Self::Assignment))
            .or_else(|| datum.record().map(Box::new).map(Self::Call))
            .or_else(|| datum.record().map(Box::new).map(Self::NoOp))
            .or_else(|| datum.record().map(Box::new).map(Self::Barrier))
            .or_else(|| datum.record().map(Box::new).map(Self::Rule));
        record.map_or_else(|| Text::read(datum).map(Self::Text), Ok)
    }

    fn write(&self) -> Datum {
        match self {
            Self::Text(text) => text.write(),
            Self::Assignment(it) => Datum::of_record(&it.value),
            Self::Call(it) => Datum::of_record(&it.value),
            Self::NoOp(it) => Datum::of_record(&it.value),
            Self::Barrier(it) => Datum::of_record(&it.value),
            Self::Rule(it) => Datum::of_record(&it.value),
        }
    }
}

impl InstructionItem {
    pub(super) fn add_to(&self, listing: &mut Listing) -> Result<()> {
        listing.push(match self {
            Self::Text(text) => return listing.read(text),
            Self::Rule(rule) => {
                let (name, parameters) = (rule.name.name, rule.arguments.iter().collect());
                return listing.push_rule(Rule {
                    name,
                    parameters,
                    body: rule.expression.clone(),
                    span: rule.span,
                });
            }
            Self::Assignment(it) => {
                let mut plain = it.keywords.instruction(Action::Nop, &it.depends_on, it.span);
                plain.attributes.atomic = it.atomicity.0;
                it.assignee.assign(&it.expression.0, it.temp_var_type.as_slice(), plain)
            }
            Self::Call(it) => {
                let plain = it.keywords.instruction(Action::Nop, &it.depends_on, it.span);
                it.assignees.assign(&it.expression, it.temp_var_types.as_deref().unwrap_or_default(), plain)
            }
            Self::NoOp(it) => it.keywords.instruction(Action::Nop, &it.depends_on, it.span),
            Self::Barrier(it) => {
                it.keywords.instruction(Action::Barrier(it.synchronization_kind), &it.depends_on, it.span)
            }
        })
    }
}

parameters! {
    /// The keywords that stand for a statement's attributes.
    pub struct InstructionKeywords {
        id: Option<InstructionId> = None,
        happens_after: Option<Vec<Text>> = None,
        depends_on_is_final: Option<bool> = None,
        _ groups,
        _ conflicts_with_groups,
        no_sync_with: Option<Vec<Vec<Text>>> = None,
        within_inames_is_final: Option<bool> = None,
        within_inames: Option<Names> = None,
        priority: Option<i64> = None,
        predicates: Option<Vec<Expr>> = None,
        tags: Option<Names> = None,
    }
}

impl InstructionKeywords {
    fn instruction(&self, action: Action, depends_on: &Option<Vec<Text>>, span: Span) -> Instruction {
        // Each id comes with a scope, and only local barriers are ever left out.
        let is_local = |pair: &&Vec<Text>| pair.get(1).is_none_or(|scope| scope.as_str() != "global");
        let unsynced =
            self.no_sync_with.iter().flatten().filter(is_local).filter_map(|pair| pair.first().cloned());
        let mut attributes = Attributes {
            id: if let Some(InstructionId::Exact(id)) = self.id { Some(id) } else { None },
            id_prefix: if let Some(InstructionId::Prefix(id)) = self.id { Some(id.name) } else { None },
            dependencies_are_final: self.depends_on_is_final.unwrap_or(false),
            no_sync_with: unsynced.map(Selector::Id).collect(),
            inames: self.within_inames.clone().unwrap_or_default().items,
            inames_are_final: self.within_inames_is_final.unwrap_or(false),
            predicates: self.predicates.clone().unwrap_or_default(),
            priority: self.priority.unwrap_or(0),
            tags: self.tags.iter().flat_map(Names::iter).collect(),
            ..Attributes::default()
        };
        for ids in depends_on.iter().chain(&self.happens_after).flatten() {
            attributes.depend_on(ids, ',');
        }
        Instruction { action, declares: Vec::new(), attributes, span }
    }
}

/// The left side of an assignment.
#[derive(Clone, Debug)]
pub struct Assignees(pub Vec<Expr>);

impl Assignees {
    /// Makes `plain` assign `value` to them. `types` go with them in order.
    fn assign(&self, value: &Expr, types: &[Optional], plain: Instruction) -> Instruction {
        let declared = |(target, optional): (&Expr, &Optional)| {
            let TemporaryType::Declared(dtype) = &optional.value else { return None };
            Some((Named { name: *target.variable()?, span: target.span }, dtype.clone()))
        };
        let action = Action::Assign { targets: self.0.clone(), value: value.clone(), atomic: false };
        Instruction { action, declares: self.0.iter().zip(types).filter_map(declared).collect(), ..plain }
    }
}

impl Argument for Assignees {
    fn read(datum: &Datum) -> Result<Self> {
        let lists = Vec::<Text>::read(datum)?.iter().map(parse_targets).collect::<Result<Vec<_>>>()?;
        Ok(Self(lists.concat()))
    }

    fn write(&self) -> Datum {
        Datum::joined(&self.0)
    }
}

/// The right side of an assignment. One of numpy's scalars keeps its type there, while Python's numbers adapt.
#[derive(Clone, Debug)]
pub struct Assigned(pub Expr);

impl Argument for Assigned {
    fn read(datum: &Datum) -> Result<Self> {
        let value = Expr::read(datum)?;
        Ok(Self(if let DatumKind::Table(Ok(scalar)) = &datum.kind {
            value.cast(scalar.dtype.clone())
        } else {
            value
        }))
    }

    fn write(&self) -> Datum {
        self.0.write()
    }
}

/// Whether an assignment declares its target.
#[derive(Clone, Debug)]
pub enum TemporaryType {
    Undeclared,
    /// With its type, unless that is to be inferred.
    Declared(Option<Dtype>),
}

impl Argument for TemporaryType {
    const READS_NONE: bool = true;

    fn read(datum: &Datum) -> Result<Self> {
        Argument::read(datum).map(Self::Declared)
    }

    fn write(&self) -> Datum {
        match self {
            Self::Undeclared => DatumKind::Omitted.into(),
            Self::Declared(dtype) => dtype.write(),
        }
    }
}

/// A type may also go without its wrapper.
impl Argument for Optional {
    fn read(datum: &Datum) -> Result<Self> {
        datum.record().map_or_else(|| Ok(Self { value: Argument::read(datum)? }), |record| Ok(record.value))
    }

    fn write(&self) -> Datum {
        Datum::of_record(self)
    }
}

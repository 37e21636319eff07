//! The attributes and methods of a kernel, and copying it with changes.

use base::{Diagnostic, Name, Result, Span, budget};
use ir::kernel::{Expr, Iname, Kernel, Statement, Tag, Variable};
use ir::notation::{Match, Text};
use ir::step::{
    Argument, CallKind, CopyKernel, DatumKind, Declarer, Function, InstructionItem, Restate, TagClass,
};

use super::names::Generator;
use super::{by_name, has, name_set, queries, set};
use crate::script::Value;
use crate::script::arguments::Arguments;
use crate::script::evaluator::Evaluator;
use crate::script::kernels::{Made, has_no_effect};
use crate::script::value::{Kind, unevaluated};

pub const METHODS: &str = "all_params outer_params all_variable_names get_read_variables get_written_variables \
    get_var_descriptor insn_inames all_insn_inames iname_to_insns reader_map writer_map iname_tags iname_tags_of_type \
    get_grid_size_upper_bounds get_grid_size_upper_bounds_as_exprs get_constant_iname_length get_var_name_generator \
    get_instruction_id_generator make_unique_instruction_id";

const INAME: &str = "an iname";

pub fn attribute(made: &Made, name: &str, span: Span) -> Result<Option<Value>> {
    let kernel = made.kernel();
    let variables = |are_temporaries: bool| -> Result<Vec<(Name, Value)>> {
        let listed = kernel.variables.iter().filter(|it| it.temporary().is_some() == are_temporaries);
        listed.map(|it| Ok((it.name, declaration(kernel, it, span)?))).collect()
    };
    let statements = || -> Result<Vec<(Name, Value)>> {
        kernel.statements.iter().map(|it| Ok((it.id, instruction(it, span)?))).collect()
    };
    let list = |entries: Vec<(Name, Value)>| {
        Value::list(entries.into_iter().map(|(_, value)| value).collect(), span)
    };
    let string = |name: &Name| Value::string(name, span);
    Ok(Some(match name {
        "args" => list(variables(false)?),
        "arg_dict" => by_name(variables(false)?, span),
        "temporary_variables" => by_name(variables(true)?, span),
        "instructions" => list(statements()?),
        "id_to_insn" => by_name(statements()?, span),
        "substitutions" => {
            let rules = kernel
                .rules
                .iter()
                .map(|it| Ok((it.name, Value::answer(&InstructionItem::of_rule(it).write(), span)?)));
            by_name(rules.collect::<Result<Vec<_>>>()?, span)
        }
        "domains" => {
            let domains = kernel.domains().map_err(|error| error.or_at(span))?;
            Value::list(domains.iter().map(|domain| Value::string(domain, span)).collect(), span)
        }
        "assumptions" => {
            let mut unfixed = kernel.clone();
            unfixed.forget_fixed_sizes()?;
            Value::string(&format!("{{: {}}}", unfixed.assumptions), span)
        }
        "inames" => {
            by_name(kernel.inames.iter().map(|it| (it.name, Value::object(INAME, it.clone(), span))), span)
        }
        "loop_priority" => set(
            kernel.priorities.iter().map(|it| Value::tuple(it.inames.iter().map(string).collect(), span)),
            span,
        ),
        "iname_slab_increments" => {
            let peeled = kernel.inames.iter().filter(|it| it.slabs != (0, 0));
            by_name(
                peeled
                    .map(|it| Ok((it.name, Value::answer(&it.slabs.write(), span)?)))
                    .collect::<Result<Vec<_>>>()?,
                span,
            )
        }
        "entrypoints" => name_set((!made.unit.is_function).then_some(made.unit.name), span),
        _ => return Ok(None),
    }))
}

/// An attribute of a value of `knl.inames`.
pub fn of_iname(holder: &Value, name: &str, span: Span) -> Option<Value> {
    let Kind::Object(_, object) = &holder.kind else { return None };
    let iname: &Iname = object.downcast_ref()?;
    match name {
        "name" => Some(Value::string(&iname.name, span)),
        "tags" => Some(tags(iname.tag, span)),
        _ => None,
    }
}

pub fn tag(tag: Tag, span: Span) -> Value {
    Kind::Symbolic(Text::synthetic(&tag.to_string(), span)).at(span)
}

fn tags(only: Tag, span: Span) -> Value {
    set((only != Tag::None).then(|| tag(only, span)), span)
}

fn declaration(kernel: &Kernel, variable: &Variable, span: Span) -> Result<Value> {
    budget::check()?;
    Value::answer(&Declarer::of(kernel, variable).write(), span)
}

fn instruction(statement: &Statement, span: Span) -> Result<Value> {
    budget::check()?;
    Value::answer(&InstructionItem::of(statement).write(), span)
}

pub fn call(made: &Made, name: &str, arguments: &Arguments) -> Result<Value> {
    let (kernel, span) = (made.kernel(), arguments.span);
    let written = |statement: &Statement| {
        Vec::from_iter(statement.targets().iter().filter_map(Expr::variable).copied())
    };
    let read = |statement: &Statement| Vec::from_iter(kernel.reads(statement));
    // For each name, the ids of the statements of which `names` lists it.
    let users = |names: &dyn Fn(&Statement) -> Vec<Name>| {
        let mut users = std::collections::BTreeMap::<Name, Vec<Name>>::new();
        for statement in &kernel.statements {
            names(statement).into_iter().for_each(|name| users.entry(name).or_default().push(statement.id));
        }
        by_name(users.into_iter().map(|(name, ids)| (name, name_set(ids, span))), span)
    };
    let all_names = || {
        let (inames, rules) = (kernel.inames.iter().map(|it| it.name), kernel.rules.iter().map(|it| it.name));
        kernel.variables.iter().map(|it| it.name).chain(inames).chain(rules)
    };
    let ids = || Generator::new(kernel.statements.iter().map(|it| it.id));
    let first = || arguments.get(0)?.name();
    let tag_of = || first().and_then(|named| Ok(kernel.find_iname(&named.name, named.span)?.tag));
    Ok(match name {
        "all_params" | "outer_params" => {
            let inside = |statement| Ok(kernel.accesses(statement)?.into_iter().map(|access| access.domain));
            let inside =
                kernel.statements.iter().map(inside).collect::<Result<Vec<_>>>()?.into_iter().flatten();
            let domains = kernel.statements.iter().map(|it| it.domain.clone()).chain(inside);
            let is_wanted =
                |it: &Name| kernel.variable(it).is_some_and(|it| name == "all_params" || it.is_value());
            name_set(domains.flat_map(|domain| domain.vars()).filter(is_wanted), span)
        }
        "all_variable_names" => name_set(all_names(), span),
        "get_var_name_generator" => Generator::new(all_names()).at(span),
        "get_instruction_id_generator" => ids().at(span),
        "make_unique_instruction_id" => ids().fresh(arguments.optional(1, "based_on"), "insn", span)?,
        "get_constant_iname_length" => queries::constant_length(kernel, arguments.get(0)?)?,
        "get_read_variables" => name_set(kernel.statements.iter().flat_map(read), span),
        "get_written_variables" => name_set(kernel.statements.iter().flat_map(written), span),
        "get_var_descriptor" => declaration(kernel, kernel.find_variable(&first()?.name, span)?, span)?,
        "insn_inames" => {
            let given = arguments.get(0)?;
            let id = if given.as_record().is_some() {
                super::attribute(given, "id", span)?
            } else {
                given.clone()
            };
            name_set(queries::statement(kernel, &id)?.inames.clone(), span)
        }
        "all_insn_inames" => {
            by_name(kernel.statements.iter().map(|it| (it.id, name_set(it.inames.clone(), span))), span)
        }
        "iname_to_insns" => users(&|statement| statement.inames.clone()),
        "reader_map" => users(&read),
        "writer_map" => users(&written),
        "iname_tags" => tags(tag_of()?, span),
        "iname_tags_of_type" => {
            let (tag, classes) = (tag_of()?, arguments.get(1)?.read::<Vec<TagClass>>()?);
            tags(if classes.iter().any(|class| class.covers(tag)) { tag } else { Tag::None }, span)
        }
        "get_grid_size_upper_bounds" | "get_grid_size_upper_bounds_as_exprs" => {
            queries::grid_size(kernel, span)?
        }
        _ => return Err(unevaluated(span, format_args!("the method `{name}`"))),
    })
}

/// `kernel.copy(key=value)`.
pub fn copy(evaluator: &mut Evaluator, made: &Made, arguments: &Arguments) -> Result<Value> {
    let keys = || arguments.keywords.iter().map(|(key, _)| key).filter(|key| !has_no_effect(&key.name));
    let is_light = keys().all(|key| has("name args temporary_variables", &key.name));
    let copy = if is_light { Function::step::<CopyKernel>() } else { Function::step::<Restate>() };
    let parameters = (copy.parameters)();
    if let Some(key) = keys().find(|key| parameters[1..].iter().all(|parameter| key.name != *parameter.name))
    {
        let error =
            Diagnostic::error(key.span, format!("loopscope cannot replace a kernel's `{}`", key.name));
        return Err(error.hint("use a transformation, or change the call of `make_kernel`"));
    }
    let CallKind::Step(bind) = copy.kind else { return Err(Diagnostic::internal("`copy` is no step")) };
    budget::part(|| {
        budget::check()?;
        let step = bind(&|name| arguments.keyword(name).map_or(DatumKind::Omitted.into(), Value::datum))?;
        Ok(Kind::Kernel(evaluator.take_step(step, copy.name, arguments, vec![made.clone().into()].into())?)
            .at(arguments.span))
    })
}

/// A `copy` in which each statement that matches is what a function of the script's makes of it.
pub fn map_instructions(evaluator: &mut Evaluator, arguments: &Arguments) -> Result<Value> {
    let (made, span) = (arguments.required(0, "kernel")?.kernel()?, arguments.span);
    let pattern = arguments.optional(1, "insn_match").map(Value::read::<Match>).transpose()?;
    let mut instructions = Vec::new();
    for statement in &made.kernel().statements {
        let old = instruction(statement, span)?;
        instructions.push(
            match pattern.as_ref().is_none_or(|pattern| pattern.accepts(made.kernel(), statement)) {
                true => evaluator.call(arguments.required(2, "f")?, Arguments::new(vec![old], span))?,
                false => old,
            },
        );
    }
    let keywords = vec![(Name::new("instructions").into(), Value::list(instructions, span))];
    let mapped = copy(evaluator, made, &Arguments { positional: Vec::new(), keywords, span })?;
    evaluator.steps[mapped.kernel()?.step].record.title =
        crate::script::kernels::title("map_instructions", arguments);
    Ok(mapped)
}

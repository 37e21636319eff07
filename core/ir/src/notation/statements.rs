//! Statements, rules and the blocks around them.

use base::{Diagnostic, Name, Result, Span};
use pest::iterators::Pair;

use super::expr::{Grammar, Reader, Rule, binary_op, type_name};
use super::scan::{MAX_NESTING, logical_lines, past_limit};
use super::{Attributes, Departure, Named, Text, named, next, parse, range, span};
use crate::kernel::{self, Action, BarrierKind, Dtype, Expr, ExprKind, UnaryOp};

/// The most statements and rules in one kernel as it is written.
const MAX_STATEMENTS: usize = 1_000;
/// The most conditions around one statement. Each `elif` adds one.
const MAX_CONDITIONS: usize = 64;

/// A statement as it is written, before its inames and dependencies are worked out.
#[derive(Clone, Debug)]
pub struct Instruction {
    pub action: Action,
    /// The temporaries that `<>` or `<type>` declares.
    pub declares: Vec<(Named, Option<Dtype>)>,
    pub attributes: Attributes,
    pub span: Span,
}

/// A kernel's statements, read from one string or from several. Blocks may span strings.
#[derive(Default)]
pub struct Listing {
    pub instructions: Vec<Instruction>,
    pub rules: Vec<kernel::Rule>,
    /// Each with the number of instructions that came before its line.
    pub departures: Vec<(usize, Departure)>,
    blocks: Vec<Block>,
}

struct Block {
    attributes: Attributes,
    /// Whether the last predicate is that of an `if` or `elif`, so that `else` may follow.
    takes_else: bool,
    span: Span,
}

/// The left side of an assignment alone.
pub fn parse_targets(text: &Text) -> Result<Vec<Expr>> {
    let mut pairs = parse::<Grammar, _>(Rule::only_targets, text, "assignee", "a[i]")?;
    targets(&mut Reader::new(text), next(&mut pairs)?, &mut Vec::new())
}

impl Listing {
    pub fn read(&mut self, text: &Text) -> Result<()> {
        for line in logical_lines(text) {
            let example = match line.as_str().split_whitespace().next() {
                Some("for") => "for i, j",
                Some("if" | "elif") => "if a[i] > 0",
                _ => "out[i] = 2*a[i] {id=double}",
            };
            let pair = next(&mut parse::<Grammar, _>(Rule::line, &line, "statement", example)?)?;
            let (mut reader, before) = (Reader::new(&line), self.instructions.len());
            self.line(&mut reader, pair)?;
            self.departures.extend(reader.departures.into_iter().map(|departure| (before, departure)));
            self.check_size(line.span())?;
        }
        Ok(())
    }

    /// Adds a statement that was not written as text. It takes the open blocks' loops and conditions.
    pub fn push(&mut self, mut instruction: Instruction) -> Result<()> {
        let (around, span) = (self.around(), instruction.span);
        instruction.attributes.inames_are_final |= around.inames_are_final;
        instruction.attributes.nesting = around.nesting;
        instruction.attributes.predicates.splice(0..0, around.predicates);
        self.instructions.push(instruction);
        self.check_size(span)
    }

    pub fn push_rule(&mut self, rule: kernel::Rule) -> Result<()> {
        let span = rule.span;
        self.rules.push(rule);
        self.check_size(span)
    }

    /// Checks that every block has ended.
    pub fn finish(&self) -> Result<()> {
        self.blocks.last().map_or(Ok(()), |block| {
            Err(Diagnostic::error(block.span, "this block has no `end`")
                .hint("indentation means nothing here; close each `for`, `if` and `with` with a line `end`"))
        })
    }

    fn check_size(&self, span: Span) -> Result<()> {
        if self.instructions.len() + self.rules.len() > MAX_STATEMENTS {
            return Err(past_limit(
                span,
                format!("this kernel has more than {MAX_STATEMENTS} statements and rules"),
            ));
        }
        if self.blocks.len() > MAX_NESTING {
            return Err(past_limit(span, format!("blocks nest more than {MAX_NESTING} deep")));
        }
        let latest =
            [self.blocks.last().map(|it| &it.attributes), self.instructions.last().map(|it| &it.attributes)];
        if latest.into_iter().flatten().any(|attributes| attributes.predicates.len() > MAX_CONDITIONS) {
            return Err(past_limit(span, format!("this is under more than {MAX_CONDITIONS} conditions")));
        }
        Ok(())
    }

    fn around(&self) -> Attributes {
        self.blocks.last().map(|block| block.attributes.clone()).unwrap_or_default()
    }

    fn line(&mut self, reader: &mut Reader, pair: Pair<Rule>) -> Result<()> {
        let (text, span) = (reader.text, span(reader.text, &pair));
        match pair.as_rule() {
            Rule::end => {
                self.blocks.pop().ok_or_else(|| Diagnostic::error(span, "this `end` closes no block"))?;
            }
            Rule::definition => {
                let mut parts = pair.into_inner();
                let name = Name::new(next(&mut parts)?.as_str());
                let parameters = next(&mut parts)?.into_inner().map(|part| named(text, &part).name).collect();
                self.rules.push(kernel::Rule {
                    name,
                    parameters,
                    body: reader.expr(next(&mut parts)?)?,
                    span,
                });
            }
            Rule::special | Rule::assignment => {
                self.instructions.push(instruction(reader, pair, self.around())?)
            }
            _ => self.open(reader, pair, span)?,
        }
        Ok(())
    }

    fn open(&mut self, reader: &mut Reader, pair: Pair<Rule>, span: Span) -> Result<()> {
        let rule = pair.as_rule();
        let mut attributes = self.around();
        if matches!(rule, Rule::elif_block | Rule::else_block) {
            let follows_if = self.blocks.pop().is_some_and(|block| block.takes_else);
            let Some(condition) = attributes.predicates.pop().filter(|_| follows_if) else {
                return Err(Diagnostic::error(span, "this follows no `if` or `elif`")
                    .hint("one `end` closes all the branches, so none goes before `else`"));
            };
            attributes.predicates.push(Expr::unary(UnaryOp::Not, condition));
        }
        for part in pair.into_inner() {
            match part.as_rule() {
                Rule::name => {
                    let iname = named(reader.text, &part);
                    if attributes.nesting.iter().any(|outer| outer.name == iname.name) {
                        let message = format!("this is inside a loop over `{}` already", iname.name);
                        return Err(Diagnostic::error(iname.span, message));
                    }
                    attributes.nesting.push(iname);
                    attributes.inames_are_final = true;
                }
                Rule::expr => attributes.predicates.push(reader.expr(part)?),
                Rule::attributes => read_attributes(reader.text, part, &mut attributes)?,
                _ => {}
            }
        }
        if let Some(id) = &attributes.id {
            return Err(Diagnostic::error(id.span, "the statements of a block cannot share an id")
                .hint("use `id_prefix=`"));
        }
        self.blocks.push(Block {
            attributes,
            takes_else: matches!(rule, Rule::if_block | Rule::elif_block),
            span,
        });
        Ok(())
    }
}

fn instruction(reader: &mut Reader, pair: Pair<Rule>, mut attributes: Attributes) -> Result<Instruction> {
    let (text, span) = (reader.text, span(reader.text, &pair));
    let (mut action, mut declares, mut written, mut update) = (Action::Nop, Vec::new(), Vec::new(), None);
    for part in pair.into_inner() {
        match part.as_rule() {
            Rule::name => action = special(&named(text, &part))?,
            Rule::targets => written = targets(reader, part, &mut declares)?,
            Rule::assign => update = binary_op(part.as_str().trim_end_matches('=')),
            Rule::attributes => read_attributes(text, part, &mut attributes)?,
            rule => {
                let mut value = if rule == Rule::expr { reader.expr(part)? } else { reader.exprs(part)? };
                if let Some(op) = update {
                    let ([target], []) = (written.as_slice(), declares.as_slice()) else {
                        return Err(Diagnostic::error(
                            span,
                            "only one variable that exists can be updated in place",
                        ));
                    };
                    let whole = target.span.join(value.span);
                    value = Expr::binary(op, target.clone(), value).at(whole);
                }
                action = Action::Assign { targets: std::mem::take(&mut written), value, atomic: false };
            }
        }
    }
    Ok(Instruction { action, declares, attributes, span })
}

fn special(word: &Named) -> Result<Action> {
    match word.name.as_str() {
        "gbarrier" => Ok(Action::Barrier(BarrierKind::Global)),
        "lbarrier" => Ok(Action::Barrier(BarrierKind::Local)),
        "nop" => Ok(Action::Nop),
        other => {
            Err(Diagnostic::unknown(word.span, "special statement", other, ["gbarrier", "lbarrier", "nop"]))
        }
    }
}

fn targets(
    reader: &mut Reader,
    pair: Pair<Rule>,
    declares: &mut Vec<(Named, Option<Dtype>)>,
) -> Result<Vec<Expr>> {
    let mut targets = Vec::new();
    for target in pair.into_inner() {
        let mut parts = target.into_inner().peekable();
        let declaration = parts.next_if(|part| part.as_rule() == Rule::declaration);
        let dtype = declaration
            .map(|brackets| brackets.into_inner().next().map(|name| dtype(reader.text, &name)).transpose())
            .transpose()?;
        for target in super::tuple_items(&reader.operand(next(&mut parts)?)?) {
            let Some(name) = target.variable() else {
                let hint = match target.kind() {
                    ExprKind::Call { .. } => {
                        "subscripts take square brackets, and a rule is defined with `:=`"
                    }
                    _ => "assign to a variable or to an element of an array",
                };
                return Err(
                    Diagnostic::error(target.span, format!("`{target}` cannot be assigned to")).hint(hint)
                );
            };
            declares.extend(dtype.clone().map(|dtype| (Named { name: *name, span: target.span }, dtype)));
            targets.push(target.clone());
        }
    }
    Ok(targets)
}

fn dtype(text: &Text, name: &Pair<Rule>) -> Result<Dtype> {
    Dtype::parse(type_name(name.as_str()), span(text, name))
}

fn read_attributes(text: &Text, pair: Pair<Rule>, attributes: &mut Attributes) -> Result<()> {
    for attribute in pair.into_inner() {
        let mut parts = attribute.into_inner();
        let key = named(text, &next(&mut parts)?);
        attributes.set(&key, parts.next().map(|setting| text.slice(range(&setting))))?;
    }
    Ok(())
}

//! Sequences, branches and jumps. What a jump passes over becomes a branch that is taken where the jump is not.

use base::{Diagnostic, Result, Span, budget};
use ir::kernel::{Expr, ExprKind};

use super::FortranReader;
use super::parse::{MAX_DEPTH, too_much};
use super::scope::Entity;
use super::syntax::{Action, Node, STOP, Statement};
use super::value::Value;
use crate::import::builder::{OpenBranch, both, either, negation};
use crate::import::words::refuse;

/// A jump that has not landed.
#[derive(Clone)]
pub struct Jump {
    pub label: u32,
    /// Nothing changes it before the label.
    pub condition: Expr,
    pub span: Span,
}

/// At most one is taken, and no two have one label.
pub type Jumps = Vec<Jump>;

/// Jumps, and the branch that holds what they pass over. There is none if one of them is always taken.
type Skip = (Jumps, Option<OpenBranch>);

impl Jump {
    /// For one that has not landed where it must have.
    pub fn astray(&self) -> Diagnostic {
        match self.label {
            STOP => Diagnostic::error(
                self.span,
                "this stops the program in a routine that a loop calls by another name",
            ),
            _ => Diagnostic::error(self.span, "a jump must go forward, and into no block")
                .hint("write a loop with `do`"),
        }
    }
}

pub fn jump(label: u32, span: Span) -> Jumps {
    vec![Jump { label, condition: ExprKind::Bool(true).into(), span }]
}

pub fn any(jumps: &[Jump]) -> Expr {
    jumps.iter().fold(ExprKind::Bool(false).into(), |any, jump| either(&any, &jump.condition))
}

/// Adds jumps that are taken only where `guard` holds, and where none of the earlier ones is.
fn add(jumps: &mut Jumps, later: Jumps, guard: &dyn Fn(u32) -> Expr) {
    for Jump { label, condition, span } in later {
        let condition = both(&guard(label), &condition);
        match jumps.iter_mut().find(|jump| jump.label == label) {
            Some(jump) if negation(&jump.condition) == condition => {
                jump.condition = ExprKind::Bool(true).into()
            }
            Some(jump) => jump.condition = either(&jump.condition, &condition),
            None => jumps.push(Jump { label, condition, span }),
        }
    }
}

impl FortranReader<'_> {
    /// The unit of the scope at hand. Gives the jumps that stop the program.
    pub(super) fn run(&mut self) -> Result<Jumps> {
        self.enter()?;
        if self.scopes[self.at].actuals.is_none() {
            self.initialise()?;
        }
        let jumps = self.sequence(&self.unit().body)?;
        match jumps.iter().find(|jump| jump.label != STOP) {
            Some(jump) => Err(jump.astray()),
            None => Ok(jumps),
        }
    }

    /// One level more of expressions, blocks and declarations, all of which take stack.
    pub(super) fn descend(&mut self, span: Span) -> Result<()> {
        self.depth += 1;
        budget::spend(20);
        budget::check()?;
        if self.depth > MAX_DEPTH {
            Err(too_much(span, MAX_DEPTH, "levels of blocks, calls and operators"))
        } else {
            Ok(())
        }
    }

    pub(super) fn sequence(&mut self, block: &[Statement]) -> Result<Jumps> {
        let (mut skips, depth) = (Vec::<Skip>::new(), self.depth);
        for statement in block {
            let lands = |jump: &Jump| Some(jump.label) == statement.label;
            if let Some(first) = skips.iter().position(|(jumps, _)| jumps.iter().any(lands)) {
                let mut others = self.rejoin(skips.split_off(first));
                others.retain(|jump| !lands(jump));
                self.skip(&mut skips, others);
            }
            if skips.last().is_none_or(|(_, open)| open.is_some()) {
                self.depth = depth + 2 * (1 + skips.len());
                self.descend(statement.span)?;
                let jumps = self.statement(statement)?;
                self.skip(&mut skips, jumps);
            }
        }
        self.depth = depth;
        Ok(self.rejoin(skips))
    }

    fn skip(&mut self, skips: &mut Vec<Skip>, jumps: Jumps) {
        let taken = any(&jumps);
        match taken.kind() {
            ExprKind::Bool(false) => {}
            ExprKind::Bool(true) => skips.push((jumps, None)),
            _ => skips.push((jumps, Some(self.builder.open_branch(negation(&taken))))),
        }
    }

    fn rejoin(&mut self, skips: Vec<Skip>) -> Jumps {
        let mut later = Jumps::new();
        for (mut jumps, open) in skips.into_iter().rev() {
            open.into_iter().for_each(|open| self.builder.close_branch(open, jumps[0].span));
            let earlier = jumps.clone();
            let is_reached = |label| {
                let others = earlier.iter().filter(|jump| jump.label != label);
                others.fold(ExprKind::Bool(true).into(), |all, jump| both(&all, &negation(&jump.condition)))
            };
            add(&mut jumps, later, &is_reached);
            later = jumps;
        }
        later
    }

    fn statement(&mut self, statement: &Statement) -> Result<Jumps> {
        let (nodes, span) = (&statement.nodes[..], statement.span);
        match &statement.action {
            Action::Assign => self.assignment(statement, None, self.team.reduces(statement))?,
            Action::If => return self.branches(nodes, &statement.blocks, span),
            Action::Where => self.masked(statement, None)?,
            Action::Do { is_own } => return self.do_loop(statement, *is_own),
            Action::While => return self.while_loop(statement),
            Action::Forall => self.forall(statement)?,
            Action::Associate => return self.associate(statement),
            Action::Call => return self.call(&nodes[0], span),
            Action::Allocate => nodes.iter().try_for_each(|item| self.allocate(item))?,
            Action::Jump(label) => return Ok(jump(*label, span)),
            Action::Nothing => {}
            Action::Input => self.input(nodes, span)?,
            Action::Output => {
                self.warn_of(Diagnostic::warning(span, "a kernel prints nothing, so this is passed over"))
            }
            Action::Directive(text) => return self.directive(text, statement),
            Action::Refused(error) => return Err(error.clone()),
        }
        Ok(Jumps::new())
    }

    /// Each kind of warning is given once.
    pub(super) fn warn_of(&mut self, warning: Diagnostic) {
        if self.warnings.iter().all(|other| other.message != warning.message) {
            self.warnings.push(warning);
        }
    }

    /// An arm that a constant rules out is not read.
    fn branches(&mut self, conditions: &[Node], blocks: &[Vec<Statement>], span: Span) -> Result<Jumps> {
        let Some((node, others)) = conditions.split_first() else {
            return blocks.first().map_or(Ok(Jumps::new()), |block| self.sequence(block));
        };
        self.descend(span)?;
        let test = self.logical(node)?;
        let condition = match test.as_truth() {
            _ if !test.axes.is_empty() => {
                return refuse(node.span, "this must be a scalar; `where` takes an array");
            }
            Some(true) => return self.sequence(&blocks[0]),
            Some(false) => return self.branches(others, &blocks[1..], span),
            None => self.builder.condition(test.expr, node.span),
        };
        let mut open = self.builder.open_branch(condition.clone());
        let then = self.sequence(&blocks[0])?;
        self.builder.turn_branch(&mut open);
        let otherwise = self.branches(others, &blocks[1..], span)?;
        self.builder.close_branch(open, span);
        let mut jumps = Jumps::new();
        add(&mut jumps, then, &|_| condition.clone());
        add(&mut jumps, otherwise, &|_| negation(&condition));
        Ok(jumps)
    }

    /// Runs `job` in a branch, if there is a condition.
    pub(super) fn when(
        &mut self,
        condition: Option<Value>,
        span: Span,
        job: &mut dyn FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let Some(condition) = condition.filter(|it| it.as_truth() != Some(true)) else { return job(self) };
        if condition.as_truth().is_some() {
            return Ok(());
        }
        let condition = self.builder.condition(condition.expr, span);
        let open = self.builder.open_branch(condition);
        job(self)?;
        self.builder.close_branch(open, span);
        Ok(())
    }

    fn associate(&mut self, statement: &Statement) -> Result<Jumps> {
        let (mut names, mut jumps) = (Vec::new(), Jumps::new());
        for item in &statement.nodes {
            let (Some(word), node) = item.keyword() else { return refuse(item.span, "this needs a name") };
            let Entity::Data(mut value) = self.actual(node, &word.spelling)?.entity else {
                return refuse(node.span, "this is no value");
            };
            if node.word().is_none() {
                value.axes.iter_mut().for_each(|axis| axis.lower = Expr::int(1));
            }
            names.push((Some(word), value));
        }
        self.naming(names, &mut |this| this.sequence(&statement.blocks[0]).map(|found| jumps = found))?;
        Ok(jumps)
    }
}

//! Objects, and the places in them that expressions name.
//!
//! Each field of a struct is an object of its own, with the axes of whatever holds the struct.

use base::{Diagnostic, Result, Span};
use ir::kernel::{Expr, Scalar};

use super::CReader;
use super::value::{CValue, cast};
use crate::import::builder::{IntegerUse, Life, SymbolId};
use crate::import::c::survey::Use;
use crate::import::c::syntax::CType;
use crate::import::c::tokens::{Word, word};
use crate::import::words::refuse;

#[derive(Clone)]
pub struct Object {
    pub name: Word,
    pub span: Span,
    pub ty: CType,
    pub life: Life,
    pub used: Use,
    /// How many objects there were when it came to be. It is 0 for one that every thread shares.
    pub birth: usize,
    /// It is made at the first use, since a cast may still give an array its axes.
    pub symbol: Option<SymbolId>,
    pub fields: Vec<(Word, usize)>,
    /// Only a pointer that the nest sets has one. Any other stands for an array of its own.
    pub aim: Option<Aim>,
    /// Its value is never followed, since more than its name can change it.
    pub is_aliased: bool,
    pub is_observed: bool,
    /// A parallel loop has set only its own copy of it since it was last assigned to.
    pub is_left_behind: bool,
    /// It is declared in the nest's own function, outside its loops and branches.
    pub is_outermost: bool,
}

/// Where a pointer points.
#[derive(Clone, Default)]
pub struct Aim {
    pub target: Option<usize>,
    /// The integer objects that hold its indices. The first `axes` of them are in use.
    pub offsets: Vec<usize>,
    pub axes: usize,
    /// When it was last given a target, and when it was last read.
    pub set_at: usize,
    pub read_at: usize,
    /// The block in which it was given its target, and whether it had none before.
    pub set_in: Option<usize>,
    pub is_first: bool,
}

/// A part of an object: a scalar, an element, a row or a struct.
#[derive(Clone)]
pub struct CPlace {
    pub object: usize,
    pub indices: Vec<Expr>,
}

/// What an expression gives.
#[derive(Clone)]
pub enum Operand {
    Number(CValue),
    Place(CPlace),
    /// To this place.
    Pointer(CPlace),
    Null,
    Void,
}

impl CPlace {
    pub fn whole(object: usize) -> Self {
        Self { object, indices: Vec::new() }
    }

    pub fn at(mut self, index: Expr) -> Self {
        self.indices.push(index);
        self
    }
}

impl CReader<'_> {
    pub(super) fn add_object(&mut self, name: Word, ty: CType, life: Life, span: Span) -> usize {
        let is_local = life == Life::Local;
        let used = if is_local { self.frame.uses.of(name) } else { self.program.uses.of(name) };
        self.objects.push(Object {
            name,
            span,
            aim: (is_local && matches!(ty, CType::Pointer(_))).then(Aim::default),
            ty,
            life,
            used,
            birth: if is_local { self.objects.len() } else { 0 },
            symbol: None,
            fields: Vec::new(),
            is_aliased: used.is_addressed,
            is_observed: false,
            is_left_behind: false,
            is_outermost: self.blocks.is_empty() && self.frame.calls == 0,
        });
        self.objects.len() - 1
    }

    /// A variable of the importer's own.
    pub(super) fn temporary(&mut self, name: Word, dtype: Option<Scalar>, span: Span) -> CPlace {
        let object = self.add_object(name, CType::Number(dtype), Life::Local, span);
        (self.objects[object].used, self.objects[object].is_aliased) = (Use::default(), false);
        CPlace::whole(object)
    }

    pub(super) fn type_at(&self, place: &CPlace) -> CType {
        let layers = self.objects[place.object].ty.layers();
        layers.take(place.indices.len() + 1).last().cloned().unwrap_or(CType::Void)
    }

    pub(super) fn field(&mut self, place: CPlace, name: Word, span: Span) -> Result<CPlace> {
        let ty = self.type_at(&place);
        let CType::Struct(at) = ty else { return Err(self.wrong_type(&ty, "a struct", span)) };
        let known = self.objects[place.object].fields.iter().find(|(other, _)| *other == name);
        if let Some((_, object)) = known {
            return Ok(CPlace { object: *object, ..place });
        }
        let Some((_, ty)) = self.program.unit.structs[at].iter().find(|(other, _)| *other == name) else {
            let hint = "define the struct before the nest".to_owned();
            return Err(self.unknown(span, format!("this struct has no field `{name}`"), hint));
        };
        let ty = self.at_file_scope(|reader| reader.resolved(ty));
        let parent = self.objects[place.object].clone();
        let object = self.add_object(name, parent.ty.around(ty), parent.life, parent.span);
        let field = &mut self.objects[object];
        field.used.assignments +=
            usize::from(field.used.usage.max(field.used.feeds) < Some(IntegerUse::Index));
        (field.name, field.is_aliased) = (word(&format!("{}_{name}", parent.name)), true);
        (field.birth, field.is_observed, field.is_outermost) =
            (parent.birth, parent.is_observed, parent.is_outermost);
        if field.life == Life::Parameter && field.used.is_assigned() {
            field.life = Life::Outer;
        }
        self.objects[place.object].fields.push((name, object));
        Ok(CPlace { object, ..place })
    }

    pub(super) fn wrong_type(&self, ty: &CType, wanted: &str, span: Span) -> Diagnostic {
        match ty {
            CType::Foreign(name) if name.contains(' ') || name.starts_with('_') || *name == "union" => {
                Diagnostic::error(span, format!("a kernel has no type like `{name}`"))
            }
            CType::Foreign(name) => {
                match self.program.unit.broken.iter().find(|(_, names)| names.contains(name)) {
                    Some((error, _)) => error.clone().label(span, "the nest needs that type here"),
                    None => {
                        let hint = format!("define it with `typedef`, or with `-D {name}=…`");
                        self.unknown(span, format!("the type `{name}` is not known"), hint)
                    }
                }
            }
            _ => Diagnostic::error(span, format!("this is not {wanted}")),
        }
    }

    /// The type of a counter that is narrower than the `int` in which it is held.
    pub(super) fn narrow_type(&self, object: usize) -> Option<Scalar> {
        let Object { ty, life, used, .. } = &self.objects[object];
        let CType::Number(dtype) = ty else { return None };
        dtype.filter(|it| it.is_integer() && it.bytes() < 4 && *life == Life::Local && used.steps > 0)
    }

    /// A type that the C leaves open is taken from the other source, or from what the name is used for.
    pub(super) fn symbol(&mut self, at: usize, span: Span) -> Result<SymbolId> {
        let Object { name, ref ty, life, used, symbol, is_observed, .. } = self.objects[at];
        if let Some(id) = symbol {
            return Ok(id);
        }
        let mut layers = Vec::from_iter(ty.layers());
        let declared = match layers.pop() {
            Some(CType::Number(dtype)) => *dtype,
            Some(CType::Undeclared) | None => None,
            Some(other) => return Err(self.wrong_type(other, "a number", span)),
        };
        let given =
            self.program.reading.types.iter().find(|(other, _)| *other == *name && life != Life::Local);
        let usage = if declared.is_some() { used.usage.max(used.feeds) } else { used.usage };
        let dtype = self.narrow_type(at).map(|_| Scalar::I32).or(declared);
        let dtype = dtype.or(given.map(|(_, dtype)| *dtype)).or(usage.map(|_| Scalar::I32));
        let shape = layers.into_iter().map(|layer| layer.length().cloned()).collect();
        let id = self.builder.declare(name, life, dtype, shape, self.objects[at].span);
        let is_constant =
            life == Life::Parameter || !(life == Life::Local || life == Life::Result || used.is_assigned());
        self.builder.foresee(id, usage, is_constant);
        if is_observed {
            self.builder.expose(id);
        }
        self.objects[at].symbol = Some(id);
        Ok(id)
    }

    fn scalar(&mut self, place: &CPlace, span: Span) -> Result<SymbolId> {
        match self.type_at(place) {
            CType::Number(_) | CType::Undeclared => self.symbol(place.object, span),
            CType::Pointer(_) | CType::Array(..) => {
                refuse(span, format!("`{}` needs another subscript here", self.objects[place.object].name))
            }
            other => Err(self.wrong_type(&other, "a number", span)),
        }
    }

    pub(super) fn read(&mut self, place: &CPlace, span: Span) -> Result<CValue> {
        let id = self.scalar(place, span)?;
        if self.objects[place.object].is_left_behind {
            return Err(Diagnostic::error(
                span,
                "this is private to a parallel loop above, so it lacks that loop's last value",
            )
            .hint("make it `lastprivate`, or declare the loop's own variable in the loop"));
        }
        let (stored, dtype) = (self.builder.load(id, place.indices.clone(), span)?, self.builder.dtype(id));
        let Some((known, dtype)) = self.builder.value_of(id).zip(dtype) else {
            return Ok(CValue::data(stored, dtype));
        };
        // The script computes an index as an `int`.
        let expr = if dtype.bytes() == 4 || self.fits(&known) { cast(dtype, known.clone()) } else { stored };
        Ok(CValue::integer(expr, dtype, Some(known)))
    }

    pub(super) fn write(&mut self, place: &CPlace, value: CValue, span: Span) -> Result<()> {
        let id = self.scalar(place, span)?;
        let (dtype, used) = (self.builder.dtype(id), self.objects[place.object].used);
        let (stored, known) = match self.narrow_type(place.object) {
            Some(narrow) => {
                let known = self.exact(&value).filter(|index| self.builder.is_within(index, narrow));
                (value.cast(narrow), known)
            }
            None => {
                let is_address = self.is_address || used.usage >= Some(IntegerUse::Index);
                (value.stored_as(dtype), self.trusting(is_address, |it| it.convert(value, dtype)).index)
            }
        };
        let known = known.filter(|_| !self.objects[place.object].is_aliased);
        self.builder.store(id, place.indices.clone(), stored, known, span)?;
        self.note_store(place.object, id);
        self.objects[place.object].is_left_behind = false;
        self.tick();
        Ok(())
    }

    pub(super) fn trusting<T>(&mut self, is_address: bool, read: impl FnOnce(&mut Self) -> T) -> T {
        let outside = std::mem::replace(&mut self.is_address, is_address);
        let result = read(self);
        self.is_address = outside;
        result
    }

    /// The same value, which no later assignment changes.
    pub(super) fn snapshot(&mut self, value: CValue, span: Span) -> Result<CValue> {
        if self.builder.is_index(&value.expr) {
            return Ok(value);
        }
        let (copy, index) = (self.temporary("old", value.dtype, span), value.index.clone());
        self.write(&copy, value, span)?;
        Ok(CValue { index, ..self.read(&copy, span)? })
    }

    /// The integer that holds a variable's value, or a pointer's last index.
    pub(super) fn counted(&self, object: usize) -> Option<usize> {
        match &self.objects[object] {
            Object { aim: Some(aim), .. } => aim.offsets.get(aim.axes.checked_sub(1)?).copied(),
            Object { ty: CType::Number(_) | CType::Undeclared, .. } => Some(object),
            _ => None,
        }
    }
}

//! The constructors of arguments and temporaries.

use base::{Diagnostic, Result};

use crate::build::declaration::{Arrangement, Declaration, Shape};
use crate::kernel::{Dtype, Expr, Space, Temporary, VariableKind};
use crate::notation::Named;
use crate::step::{Argument, ArrayLayout, Datum, Declared, Function, Lengths, Literals, Names, Spanned};

parameters! {
    pub struct GlobalArg {
        name: Names,
        dtype: Option<Dtype> = None,
        /,
        shape: Shape = Shape::Omitted,
        ..layout: ArrayLayout,
        for_atomic: bool = false,
        _ alignment,
        _ tags,
        *,
        _ address_space,
        is_input: Option<bool> = None,
        is_output: Option<bool> = None,
        _ target,
    }
}

impl Declared for GlobalArg {
    const NAME: &str = "lp.GlobalArg";
    const HELP: &str = "Declares an array argument. `name` may list several, with commas. `shape` is a \
        tuple or a string of lengths, `lp.auto` to infer it from the subscripts, or `None` to leave it to \
        the data. `order` is `\"C\"` or `\"F\"`; `dim_tags` or `strides` set the layout axis by axis.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel(
    "{[i, j]: 0 <= i < m and 0 <= j < n}",
    "b[i, j] = 2*a[i, j]",
    [lp.GlobalArg("a, b", np.float32, shape=("m", "n"), order="F"), ...])"#;
}

pub(super) const ARRAY_ARG: Function = Function {
    name: "lp.ArrayArg",
    help: "Declares an array argument, as `GlobalArg` does. A callee's arrays live wherever its caller's do, so \
           `address_space` has no effect.",
    example: r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "a[i] = i",
    [lp.ArrayArg("a", np.int32, shape="n", address_space=lp.AddressSpace.GLOBAL), ...])"#,
    ..Function::record::<GlobalArg>()
};

pub(super) const CONSTANT_ARG: Function = Function {
    name: "lp.ConstantArg",
    help: "Declares an array argument that the kernel only reads. It takes the parameters of `GlobalArg`, and lives in \
           global memory too.",
    example: r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "y[i] = w[i % 4]*x[i]",
    [lp.ConstantArg("w", np.float32, shape=(4,)), ...])"#,
    ..Function::record::<GlobalArg>()
};

pub(super) const IMAGE_ARG: Function = Function {
    name: "lp.ImageArg",
    help: "Declares an image, which is an array in global memory here. It takes the parameters of `GlobalArg`. A read \
           outside it is an error, as with any array.",
    example: r#"knl = lp.make_kernel("{[i, j]: 0 <= i, j < 8}", "b[i, j] = 2*a[i, j]",
    [lp.ImageArg("a", np.float32, shape=(8, 8)), ...])"#,
    ..Function::record::<GlobalArg>()
};

parameters! {
    pub struct ValueArg {
        name: Names,
        dtype: Option<Dtype> = None,
        /,
        approximately: Option<i64> = None,
        _ is_output = false,
        _ is_input = true,
        _ tags,
        *,
        _ target,
    }
}

impl Declared for ValueArg {
    const NAME: &str = "lp.ValueArg";
    const HELP: &str = "Declares a scalar that is passed by value, such as a size or a coefficient. `name` \
        may list several, with commas.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "y[i] = alpha*x[i]",
    [lp.ValueArg("alpha", np.float32), lp.ValueArg("n", np.int32), ...])"#;
}

parameters! {
    pub struct TemporaryVariable {
        name: Names,
        dtype: Option<Dtype> = None,
        /,
        shape: Shape = Shape::Inferred,
        address_space: Option<Space> = None,
        ..layout: ArrayLayout,
        base_indices: Option<Lengths> = None,
        _ storage_shape,
        base_storage: Option<Named> = None,
        initializer: Option<Spanned<Literals>> = None,
        _ read_only = false,
        *,
        for_atomic: bool = false,
        _ alignment,
        _ tags,
        _ _base_storage_access_may_be_aliasing,
        scope: Option<Space> = None,
    }
}

impl Declared for TemporaryVariable {
    const NAME: &str = "lp.TemporaryVariable";
    const HELP: &str = "Declares a temporary, where `<>` does not say enough. With `initializer` it is a \
        read-only table. Temporaries with the same `base_storage` share memory. `base_indices` are the \
        lowest subscripts.";
    const EXAMPLE: &str = r#"weights = np.array([1, 2, 1], dtype=np.float32)
knl = lp.make_kernel("{[i, k]: 0 <= i < n and 0 <= k < 3}", "y[i] = sum(k, w[k]*x[i + k])",
    [lp.TemporaryVariable("w", initializer=weights, read_only=True), ...])"#;
}

/// A call of any of these.
#[derive(Clone, Debug)]
pub enum Declarer {
    Array(Box<GlobalArg>),
    Value(Box<ValueArg>),
    Temporary(Box<TemporaryVariable>),
}

impl Argument for Declarer {
    fn read(datum: &Datum) -> Result<Self> {
        let array = || Some(Self::Array(Box::new(datum.record()?.value)));
        let value = || Some(Self::Value(Box::new(datum.record()?.value)));
        let temporary = || Some(Self::Temporary(Box::new(datum.record()?.value)));
        array().or_else(value).or_else(temporary).ok_or_else(|| {
            datum.reason().unwrap_or_else(|| {
                Diagnostic::error(datum.span, "this declares no argument or temporary").hint(
                    "give an `lp.GlobalArg`, an `lp.ValueArg`, an `lp.TemporaryVariable`, a name or `...`",
                )
            })
        })
    }

    fn write(&self) -> Datum {
        match self {
            Self::Array(array) => Datum::of_record(&**array),
            Self::Value(value) => Datum::of_record(&**value),
            Self::Temporary(temporary) => Datum::of_record(&**temporary),
        }
    }
}

impl Declarer {
    /// One declaration for each name.
    pub(super) fn declarations(&self) -> Result<Vec<Declaration>> {
        match self {
            Self::Array(array) => array.name.items.iter().map(|named| array.declaration(*named)).collect(),
            Self::Value(value) => {
                Ok(value.name.items.iter().map(|named| value.declaration(*named)).collect())
            }
            Self::Temporary(temporary) => {
                temporary.name.items.iter().map(|named| temporary.declaration(*named)).collect()
            }
        }
    }
}

impl GlobalArg {
    fn declaration(&self, name: Named) -> Result<Declaration> {
        let kind = VariableKind::Array { is_input: self.is_input, is_output: self.is_output };
        let mut declaration = self.layout.declaration(name, kind, &self.shape)?;
        (declaration.variable.dtype, declaration.variable.atomic) = (self.dtype.clone(), self.for_atomic);
        Ok(Declaration { shape: self.shape.clone(), ..declaration })
    }
}

impl ValueArg {
    fn declaration(&self, name: Named) -> Declaration {
        let mut declaration =
            Declaration::new(name, VariableKind::Value { approximately: self.approximately });
        declaration.variable.dtype = self.dtype.clone();
        Declaration { shape: Shape::Given(Vec::new()), ..declaration }
    }
}

impl TemporaryVariable {
    fn declaration(&self, name: Named) -> Result<Declaration> {
        let (space, storage) = (self.address_space.or(self.scope), self.base_storage.map(|named| named.name));
        let kind = VariableKind::Temporary(Temporary { space, storage, ..Temporary::default() });
        let mut declaration = self.layout.declaration(name, kind, &self.shape)?;
        (declaration.variable.dtype, declaration.variable.atomic) = (self.dtype.clone(), self.for_atomic);
        if matches!(self.shape, Shape::Given(_)) {
            declaration.shape = self.shape.clone();
        }
        declaration.base_indices =
            self.base_indices.as_ref().map(|Lengths(bases)| bases.iter().flatten().cloned().collect());
        if let Some(table) = &self.initializer {
            initialize(&mut declaration, table)?;
        }
        Ok(declaration)
    }
}

fn initialize(declaration: &mut Declaration, table: &Spanned<Literals>) -> Result<()> {
    let Literals { dtype, shape, literals } = table.value.clone();
    if let Shape::Given(lengths) = &declaration.shape
        && !lengths.iter().map(|length| length.as_ref()?.as_int()).eq(shape.iter().copied().map(Some))
    {
        return Err(Diagnostic::error(
            table.span,
            format!("this table has the shape {shape:?}, and `shape` gives another"),
        ));
    }
    declaration.shape = Shape::Given(shape.into_iter().map(|length| Some(Expr::int(length))).collect());
    declaration.arrangement = Arrangement::Packed { fortran: false };
    declaration.variable.dtype.get_or_insert(dtype);
    if let Some(temporary) = declaration.variable.temporary_mut() {
        temporary.initializer = Some(literals.into());
    }
    Ok(())
}

//! One list of parameters, from which a struct, its binding and its printing are derived.

use base::Result;

use super::{Argument, Datum};

/// An entry of a parameter list.
#[derive(Clone, Copy)]
pub struct Parameter {
    /// Empty for a marker.
    pub name: &'static str,
    pub takes: Takes,
}

#[derive(Clone, Copy)]
pub enum Takes {
    /// A parent of the step.
    Kernel,
    /// A list of parents.
    Kernels,
    Required,
    /// With its default.
    Optional(fn() -> Datum),
    /// All the keywords that no other parameter takes, as a dict.
    Keywords,
    /// A marker: the parameters after it are given by name only.
    OnlyNamesAfter,
    /// A marker: the optional parameters before it read best without their names.
    NoNamesBefore,
}

/// The argument for the parameter of each name. Only those that have a field are asked for.
pub type Given<'a> = dyn Fn(&str) -> Datum + 'a;

/// What `parameters!` derives.
pub trait Parameters: Sized {
    fn parameters() -> Vec<Parameter>;

    fn bind(given: &Given) -> Result<Self>;

    /// Adds the arguments that differ from their defaults.
    fn arguments(&self, out: &mut Vec<(&'static str, Datum)>);
}

/// The argument of an optional parameter, unless it asks for the default.
pub fn stated<T: Argument>(datum: Datum) -> Result<Option<T>> {
    let is_default = datum.is_omitted() || (datum.is_none() && !T::READS_NONE);
    (!is_default).then(|| T::read(&datum)).transpose()
}

/// Declares a struct by a parameter list in loopy's order, in which each entry is one of these:
///
/// | Entry | Meaning |
/// | --- | --- |
/// | `name: Kernel`, `name: [Kernel]` | Parents of the step, which are not fields |
/// | `name: Type` | A field that `new` takes |
/// | `name: Type = default` | A field that `new` fills in |
/// | `**name: Type` | A field for all other keywords |
/// | `..name: Type` | A field that holds optional parameters which several functions share |
/// | `_ name`, `_ name = default`, `_ **name` | Accepted and ignored, so it may even be unknown |
/// | `*`, `/` | [`Takes::OnlyNamesAfter`], [`Takes::NoNamesBefore`] |
macro_rules! parameters {
    ($(#[$doc:meta])* pub struct $type:ident { $($entries:tt)* }) => {
        parameters!(@next [[$(#[$doc])* $type] [] [] [] []] $($entries)*);
    };

    // Each entry is sorted into the list itself and the required, optional and shared fields.
    (@next $all:tt $name:ident: Kernel, $($rest:tt)*) => {
        parameters!(@list $all (stringify!($name), Kernel) [] [] $($rest)*);
    };
    (@next $all:tt $name:ident: [Kernel], $($rest:tt)*) => {
        parameters!(@list $all (stringify!($name), Kernels) [] [] $($rest)*);
    };
    (@next $all:tt $name:ident: $type:ty, $($rest:tt)*) => {
        parameters!(@list $all (stringify!($name), Required) [$name: $type,] [] $($rest)*);
    };
    (@next $all:tt $name:ident: $type:ty = $default:expr, $($rest:tt)*) => {
        parameters!(
            @list $all (stringify!($name), Optional(|| <$type as $crate::step::Argument>::write(&$default)))
            [] [$name: $type = $default,] $($rest)*
        );
    };
    (@next $all:tt **$name:ident: $type:ty, $($rest:tt)*) => {
        parameters!(@list $all (stringify!($name), Keywords) [$name: $type,] [] $($rest)*);
    };
    (@next $all:tt _ $name:ident, $($rest:tt)*) => {
        parameters!(@next $all _ $name = $crate::step::DatumKind::None, $($rest)*);
    };
    (@next $all:tt _ $name:ident = $default:expr, $($rest:tt)*) => {
        parameters!(@list $all (stringify!($name), Optional(|| $default.into())) [] [] $($rest)*);
    };
    (@next $all:tt _ **$name:ident, $($rest:tt)*) => {
        parameters!(@list $all (stringify!($name), Keywords) [] [] $($rest)*);
    };
    (@next $all:tt *, $($rest:tt)*) => {
        parameters!(@list $all ("", OnlyNamesAfter) [] [] $($rest)*);
    };
    (@next $all:tt /, $($rest:tt)*) => {
        parameters!(@list $all ("", NoNamesBefore) [] [] $($rest)*);
    };
    (
        @next [$head:tt [$($list:tt)*] $required:tt $optional:tt [$($shared:tt)*]]
        ..$name:ident: $type:ty, $($rest:tt)*
    ) => {
        parameters!(
            @next [
                $head [$($list)* <$type as $crate::step::Parameters>::parameters(),]
                $required $optional [$($shared)* $name: $type,]
            ] $($rest)*
        );
    };
    (
        @list [$head:tt [$($list:tt)*] [$($required:tt)*] [$($optional:tt)*] $shared:tt] ($name:expr, $($takes:tt)*)
        [$($new_required:tt)*] [$($new_optional:tt)*] $($rest:tt)*
    ) => {
        parameters!(
            @next [
                $head [$($list)* [$crate::step::Parameter { name: $name, takes: $crate::step::Takes::$($takes)* }],]
                [$($required)* $($new_required)*] [$($optional)* $($new_optional)*] $shared
            ] $($rest)*
        );
    };

    (@next [
        [$(#[$doc:meta])* $type:ident] [$($list:expr,)*] [$($required:ident: $required_type:ty,)*]
        [$($optional:ident: $optional_type:ty = $default:expr,)*] [$($shared:ident: $shared_type:ty,)*]
    ]) => {
        $(#[$doc])*
        #[derive(Clone, Debug)]
        pub struct $type {
            $(pub $required: $required_type,)*
            $(pub $optional: $optional_type,)*
            $(pub $shared: $shared_type,)*
        }

        impl $type {
            #[allow(clippy::new_without_default, reason = "all are made alike, whatever they require")]
            pub fn new($($required: impl Into<$required_type>),*) -> Self {
                Self { $($required: $required.into(),)* $($optional: $default,)* $($shared: <$shared_type>::new(),)* }
            }
        }

        #[allow(unused_variables, reason = "some have no fields")]
        impl $crate::step::Parameters for $type {
            fn parameters() -> Vec<$crate::step::Parameter> {
                [$(&$list[..]),*].concat()
            }

            fn bind(given: &$crate::step::Given) -> base::Result<Self> {
                Ok(Self {
                    $($required: $crate::step::Argument::read(&given(stringify!($required)))?,)*
                    $($optional: match $crate::step::declare::stated(given(stringify!($optional)))? {
                        Some(value) => value,
                        None => $default,
                    },)*
                    $($shared: <$shared_type>::bind(given)?,)*
                })
            }

            fn arguments(&self, out: &mut Vec<(&'static str, $crate::step::Datum)>) {
                $(out.push((stringify!($required), $crate::step::Argument::write(&self.$required)));)*
                $(out.extend(
                    <$optional_type as $crate::step::Argument>::write_unless(&self.$optional, &$default)
                        .map(|datum| (stringify!($optional), datum)),
                );)*
                $(self.$shared.arguments(out);)*
            }
        }
    };
}

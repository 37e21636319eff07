//! Sets as text.

use std::fmt;

use super::{Aff, Atom, Basic, Constraint, Set};
use crate::sorting::Sorting;

impl fmt::Display for Aff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.overflowed() {
            return f.write_str("overflow");
        }
        let mut terms: Vec<_> = self.terms().iter().map(|(atom, factor)| (Some(atom), *factor)).collect();
        terms.order_by_key(|(_, factor)| *factor < 0);
        if self.constant() != 0 || terms.is_empty() {
            terms.push((None, self.constant()));
        }
        for (index, (atom, factor)) in terms.into_iter().enumerate() {
            let signs = if index == 0 { ["", "-"] } else { [" + ", " - "] };
            f.write_str(signs[usize::from(factor < 0)])?;
            match (atom, factor.abs()) {
                (None, size) => write!(f, "{size}")?,
                (Some(atom), 1) => write!(f, "{atom}")?,
                (Some(atom), size) => write!(f, "{size}*{atom}")?,
            }
        }
        Ok(())
    }
}

impl fmt::Display for Atom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Atom::Var(name) => write!(f, "{name}"),
            Atom::Floor(numerator, divisor) => match numerator.as_var() {
                Some(name) => write!(f, "floor({name}/{divisor})"),
                None => write!(f, "floor(({numerator})/{divisor})"),
            },
        }
    }
}

impl fmt::Display for Constraint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((multiple, modulus)) = self.as_congruence() {
            return match multiple.as_var() {
                Some(name) => write!(f, "{name} mod {modulus} = 0"),
                None => write!(f, "({multiple}) mod {modulus} = 0"),
            };
        }
        let side = |sign: i64| {
            let terms = self.aff.terms().iter().filter(|(_, factor)| factor.signum() == sign);
            terms.fold(Aff::default(), |sum, (atom, factor)| sum + Aff::from(atom.clone()) * factor.abs())
        };
        let (large, small, constant) = (side(1), side(-1), self.aff.constant());
        match (self.is_equality, small.terms().is_empty()) {
            _ if self.aff.overflowed() => write!(f, "{}", self.aff),
            (true, _) => write!(f, "{large} = {}", small - constant),
            (false, true) => write!(f, "{large} >= {}", -constant),
            (false, false) if constant < 0 => write!(f, "{small} < {}", large + (constant + 1)),
            (false, false) => write!(f, "{small} <= {}", large + constant),
        }
    }
}

impl fmt::Display for Basic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.constraints().split_first() {
            None => f.write_str("true"),
            Some(_) if self.is_contradiction() => f.write_str("false"),
            Some((first, rest)) => {
                write!(f, "{first}")?;
                rest.iter().try_for_each(|constraint| write!(f, " and {constraint}"))
            }
        }
    }
}

impl fmt::Display for Set {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.pieces() {
            [] => f.write_str("false"),
            [only] => write!(f, "{only}"),
            [first, rest @ ..] => {
                write!(f, "({first})")?;
                rest.iter().try_for_each(|piece| write!(f, " or ({piece})"))
            }
        }
    }
}

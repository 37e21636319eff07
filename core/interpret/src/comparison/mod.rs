//! Judging a back end's outputs against the reference.

mod baseline;

pub use baseline::{BaselineResults, baseline_sizes, relatives};
use ir::data::{Array, Arrays, Part, Preview, element_name, element_texts, indices_at};
use ir::kernel::{Dtype, Scalar};
use serde::{Deserialize, Serialize};

/// How many elements of each output a comparison shows.
const PREVIEW_ELEMENTS: usize = 16;

/// The baseline's outputs, each with the error that a correct back end may have.
pub struct ReferenceValues {
    pub outputs: Vec<Expected>,
    /// The device computes float64 in 32 bits.
    pub is_narrowed: bool,
}

pub struct Expected {
    pub name: String,
    pub dtype: Dtype,
    pub shape: Vec<usize>,
    /// Each part of each element, and its bound. `None` for padding, which may hold anything.
    pub scalars: Vec<Option<(u64, f64)>>,
}

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Match,
    Inconclusive,
    Mismatch,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunComparison {
    pub outcome: Outcome,
    /// The outcome in a sentence or two, with the worst element of a mismatch.
    pub summary: String,
    pub outputs: Vec<OutputComparison>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OutputComparison {
    /// The output's name, type, shape and first values.
    pub got: Preview,
    /// The reference's first values.
    pub expected: Vec<String>,
    pub elements: usize,
    pub mismatched: usize,
    pub inconclusive: usize,
    /// The element that is furthest from the reference, relative to its bound. `None` if all are equal.
    pub worst: Option<Worst>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Worst {
    /// As a script would write it: `c[3, 5]`.
    pub element: String,
    pub got: String,
    pub expected: String,
    /// The distance in units of the last place, if both are finite floats.
    pub ulps: Option<f64>,
    /// The largest difference that rounding explains.
    pub bound: f64,
}

impl RunComparison {
    /// Shows outputs that were compared with nothing.
    pub fn not_made(outputs: &Arrays, summary: String) -> Self {
        let shown = |(name, array): (&String, &Array)| OutputComparison {
            got: array.preview(name, PREVIEW_ELEMENTS),
            expected: Vec::new(),
            elements: array.count(),
            mismatched: 0,
            inconclusive: 0,
            worst: None,
        };
        Self { outcome: Outcome::Inconclusive, summary, outputs: outputs.iter().map(shown).collect() }
    }

    /// This comparison, unless that of another run found a mismatch that it missed. `which` names that run.
    pub fn and(self, which: &str, other: &RunComparison) -> RunComparison {
        if self.outcome == Outcome::Mismatch || other.outcome != Outcome::Mismatch {
            return self;
        }
        RunComparison { outcome: Outcome::Mismatch, summary: format!("{which}, {}", other.summary), ..self }
    }

    /// The same differences, where nothing tells whether rounding made them.
    pub fn undecided(mut self) -> RunComparison {
        for output in &mut self.outputs {
            output.inconclusive += std::mem::take(&mut output.mismatched);
        }
        (self.outcome, self.summary) = summarise(&self.outputs);
        self
    }
}

impl ReferenceValues {
    /// What an output should hold, and how far from that each of its scalars may be.
    pub fn of(&self, name: &str) -> Option<(Array, Vec<f64>)> {
        let Expected { dtype, shape, scalars, .. } = self.outputs.iter().find(|it| it.name == name)?;
        let known = || scalars.iter().map(|it| it.unwrap_or((0, f64::INFINITY)));
        let (array, parts) =
            (Array::from_scalars(dtype.clone(), shape.clone(), known().map(|it| it.0)), dtype.parts());
        // The reference has more digits than the array holds.
        let widened = |(((bits, bound), held), part): (((u64, f64), u64), &Part)| {
            bound + if bits == held { 0.0 } else { (part.number(bits) - part.number(held)).abs().max(0.0) }
        };
        let bounds = known().zip(array.scalars()).zip(parts.iter().cycle()).map(widened).collect();
        Some((array, bounds))
    }

    pub fn compare(&self, outputs: &Arrays) -> RunComparison {
        let mut compared = Vec::new();
        for expected in &self.outputs {
            let fits = |got: &&Array| got.dtype == expected.dtype && got.shape == expected.shape;
            let Some(got) = outputs.get(&expected.name).filter(fits) else {
                let summary =
                    format!("The output `{}` is missing, or has the wrong type or shape.", expected.name);
                return RunComparison { outcome: Outcome::Mismatch, summary, outputs: compared };
            };
            compared.push(self.compare_output(expected, got));
        }
        let (outcome, mut summary) =
            match self.outputs.iter().any(|it| it.scalars.iter().any(Option::is_some)) {
                true => summarise(&compared),
                false if compared.is_empty() => (
                    Outcome::Inconclusive,
                    "Nothing was compared, since the kernel writes no argument.".to_owned(),
                ),
                false => (
                    Outcome::Inconclusive,
                    "Nothing was compared, since the outputs are empty at these sizes.".to_owned(),
                ),
            };
        let is_cut = |(expected, found): (&Expected, &OutputComparison)| {
            let is_wide = |part: &Part| matches!(part.scalar, Scalar::I64 | Scalar::U64);
            self.is_narrowed && found.mismatched > 0 && expected.dtype.parts().iter().any(is_wide)
        };
        if self.outputs.iter().zip(&compared).any(is_cut) {
            summary += " Its 64-bit integers were narrowed to 32 bits, which may not hold these values.";
        }
        RunComparison { outcome, summary, outputs: compared }
    }

    fn compare_output(&self, expected: &Expected, got: &Array) -> OutputComparison {
        let parts = expected.dtype.parts();
        let numbers = expected
            .scalars
            .iter()
            .zip(parts.iter().cycle())
            .filter_map(|(want, part)| Some(part.number(want.as_ref()?.0)));
        let scale = numbers.map(f64::abs).filter(|size| size.is_finite()).fold(0.0, f64::max);

        let mut outcomes = vec![Outcome::Match; got.count()];
        let mut worst = ((Outcome::Match, 0.0), None);
        for (at, (bits, want)) in got.scalars().zip(&expected.scalars).enumerate() {
            let Some(want) = *want else { continue };
            let (element, part) = (at / parts.len(), &parts[at % parts.len()]);
            let badness = self.judge(part, bits, want, scale);
            outcomes[element] = outcomes[element].max(badness.0);
            if badness > worst.0 {
                worst = (badness, Some((element, part, bits, want)));
            }
        }
        let count = |wanted: Outcome| outcomes.iter().filter(|&&outcome| outcome == wanted).count();
        let values =
            expected.scalars.iter().zip(got.scalars()).map(|(want, bits)| want.map_or(bits, |want| want.0));
        OutputComparison {
            got: got.preview(&expected.name, PREVIEW_ELEMENTS),
            expected: element_texts(&expected.dtype, values, PREVIEW_ELEMENTS),
            elements: outcomes.len(),
            mismatched: count(Outcome::Mismatch),
            inconclusive: count(Outcome::Inconclusive),
            worst: worst.1.map(|(element, part, bits, (want, bound))| Worst {
                element: element_name(&expected.name, &indices_at(&expected.shape, element)) + &part.suffix,
                got: part.text(bits),
                expected: part.text(want),
                ulps: ulps_apart(part, bits, want),
                // JSON has no infinity.
                bound: bound.min(f64::MAX),
            }),
        }
    }

    /// The outcome for one scalar, and its difference as a share of its bound. `scale` is the size of the data.
    fn judge(&self, part: &Part, bits: u64, (want, bound): (u64, f64), scale: f64) -> (Outcome, f64) {
        let (x, y) = (part.number(bits), part.number(want));
        let is_float = part.scalar.is_float();
        if bits == want || is_float && (x == y || x.is_nan() && y.is_nan()) {
            return (Outcome::Match, 0.0);
        }
        let apart = if (x - y).is_nan() { f64::INFINITY } else { (x - y).abs() };
        let least = if self.is_narrowed { f32::EPSILON.into() } else { f64::EPSILON };
        let epsilon = part.scalar.precision().map_or(least, |precision| precision.limits()[0].max(least));
        let bound =
            if self.is_narrowed && part.scalar == Scalar::F64 { bound + epsilon * y.abs() } else { bound };
        let outcome = match bound {
            _ if apart > bound || bound == 0.0 => Outcome::Mismatch,
            _ if is_float && 4.0 * bound < scale => Outcome::Match,
            // A bound as large as the data proves nothing, but to share half the digits is no accident.
            _ if is_float && apart <= epsilon.sqrt() * scale => Outcome::Match,
            _ => Outcome::Inconclusive,
        };
        (outcome, if bound > 0.0 && bound.is_finite() { apart / bound } else { apart })
    }
}

/// The number of floats from one to the other.
fn ulps_apart(part: &Part, a: u64, b: u64) -> Option<f64> {
    let rank = |bits: u64| {
        let value = f64::from_bits(bits);
        let size = part.scalar.precision()?.encode(value.abs());
        value.is_finite().then_some(i128::from(size) * value.signum() as i128)
    };
    Some((rank(a)? - rank(b)?).abs() as f64)
}

fn summarise(outputs: &[OutputComparison]) -> (Outcome, String) {
    let total = |count: fn(&OutputComparison) -> usize| outputs.iter().map(count).sum::<usize>();
    let (elements, mismatched) = (total(|output| output.elements), total(|output| output.mismatched));
    let inconclusive = total(|output| output.inconclusive);
    let worst_of = |count: fn(&OutputComparison) -> usize| {
        outputs.iter().rev().max_by_key(|output| count(output))?.worst.as_ref()
    };
    if let Some(worst) = worst_of(|output| output.mismatched).filter(|_| mismatched > 0) {
        let ulps = worst.ulps.map_or(String::new(), |ulps| format!(", {ulps} ULP away"));
        let allowed = if worst.bound == 0.0 {
            "it should be exact".to_owned()
        } else {
            format!("rounding explains at most {:.1e}", worst.bound)
        };
        let Worst { element, got, expected, .. } = worst;
        let summary = format!(
            "{mismatched} of {elements} values are wrong. {element} is {got} and should be {expected}{ulps}; {allowed}."
        );
        return (Outcome::Mismatch, summary);
    }
    if let Some(Worst { element, got, expected, .. }) =
        worst_of(|output| output.inconclusive).filter(|_| inconclusive > 0)
    {
        let summary = format!(
            "{inconclusive} of {elements} values cannot be judged. {element} is {got} where the reference has {expected}, but rounding could explain that."
        );
        return (Outcome::Inconclusive, summary);
    }
    let closeness =
        if outputs.iter().all(|output| output.worst.is_none()) { "exactly" } else { "within rounding" };
    let subject = if elements == 1 {
        "The one value matches".to_owned()
    } else {
        format!("All {elements} values match")
    };
    (Outcome::Match, format!("{subject} the reference {closeness}."))
}

//! Writing the imported nest as a script.

use ir::kernel::Scalar;

use super::{Importer, Life, Variable};

impl Importer {
    pub(super) fn script(&self) -> String {
        let domains: Vec<String> = self.domains.iter().map(|domain| format!("\"{domain}\"")).collect();
        let used = self.variables.iter().filter(|variable| variable.read.or(variable.written).is_some());
        let declarations: Vec<String> = used
            .clone()
            .filter_map(|it| declaration(it, self.is_scratch(it)))
            .chain(["...".to_owned()])
            .collect();
        let name = self.function.as_ref().map_or(String::new(), |name| format!(", name=\"{name}\""));
        let mut script = format!(
            "knl = lp.make_kernel(\n    [{}],\n    \"\"\"\n{}\n    \"\"\",\n    [{}],\n    seq_dependencies=True{name})\n",
            domains.join(",\n     "),
            self.lines.join("\n"),
            declarations.join(",\n     "),
        );
        let given =
            self.defined.iter().filter(|(name, _)| used.clone().any(|variable| variable.name == *name));
        let given: Vec<String> = given.map(|(name, value)| format!("\"{name}\": {value}")).collect();
        if !given.is_empty() {
            script += &format!("lp.auto_test_vs_ref(knl, ctx, knl, parameters={{{}}})\n", given.join(", "));
        }
        script
    }

    /// Whether nothing sees what the C leaves in the variable. Among bare statements, a declaration marks
    /// a scalar that loops set and then read as theirs.
    fn is_scratch(&self, variable: &Variable) -> bool {
        match variable.life {
            Life::Local => true,
            Life::Parameter => variable.is_set_first,
            Life::Outer => {
                variable.is_declared
                    && variable.is_set_first
                    && variable.read.is_some()
                    && self.function.is_none()
            }
        }
    }
}

/// `None` where loopy would infer the same.
fn declaration(variable: &Variable, is_scratch: bool) -> Option<String> {
    let (name, shape) = (&variable.name, variable.shape.as_deref().unwrap_or_default());
    let known = if variable.size.is_some() { Some(Scalar::I32) } else { variable.dtype };
    let dtype = known.map_or("None".to_owned(), |dtype| format!("np.{}", dtype.name()));
    let lengths: Vec<String> = shape
        .iter()
        .map(|length| length.as_ref().map_or("lp.auto".to_owned(), |length| format!("\"{length}\"")))
        .collect();
    let is_open = !shape.is_empty() && shape.iter().all(Option::is_none);
    let shape_text = if is_open {
        "lp.auto".to_owned()
    } else {
        format!("({}{})", lengths.join(", "), if lengths.len() == 1 { "," } else { "" })
    };
    if is_scratch && variable.written.is_some() {
        Some(format!("lp.TemporaryVariable(\"{name}\", {dtype}, shape={shape_text})"))
    } else if shape.is_empty() && variable.written.is_none() {
        known.map(|_| format!("lp.ValueArg(\"{name}\", {dtype})"))
    } else {
        (known.is_some() || !is_open)
            .then(|| format!("lp.GlobalArg(\"{name}\", {dtype}, shape={shape_text})"))
    }
}

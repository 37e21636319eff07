//! What `optimize` makes of a nest, for tests to question. Its scripts are made for large sizes, and run at small, odd ones.

use crate::loopscope;

pub struct Optimized {
    pub script: String,
    steps: Vec<String>,
    notes: String,
}

/// `source` is C, unless it is a script already. `options` name the machine.
pub fn optimized(source: &str, options: &str) -> Optimized {
    let script = if source.starts_with("knl") {
        source.to_owned()
    } else {
        format!("knl = ls.parse_c('''{source}''')")
    };
    let json = loopscope(&format!("optimize - --json {options}"), &script).with_status(0).json();
    let steps =
        json["tactics"].as_array().unwrap().iter().flat_map(|tactic| tactic["steps"].as_array().unwrap());
    Optimized {
        script: json["script"].as_str().unwrap().to_owned(),
        steps: steps.map(|step| step["line"].as_str().unwrap().to_owned()).collect(),
        notes: json["notes"].to_string(),
    }
}

impl Optimized {
    /// Asserts how many steps hold `words`.
    #[track_caller]
    pub fn has(self, count: usize, words: &str) -> Self {
        assert_eq!(
            self.steps.iter().filter(|step| step.contains(words)).count(),
            count,
            "{words}\n{}",
            self.script
        );
        self
    }

    #[track_caller]
    pub fn notes(self, words: &str) -> Self {
        assert!(self.notes.contains(words), "{words}\n{}", self.script);
        self
    }

    /// Asserts that a run at these sizes gives the result of the kernel as it was written.
    #[track_caller]
    pub fn matches_on(self, backend: &str, sizes: &str) -> Self {
        let sizes: String = sizes.split(' ').map(|size| format!(" --param {size}")).collect();
        loopscope(&format!("run - --backend {backend}{sizes}"), &self.script).with_status(0).says("Match");
        self
    }

    #[track_caller]
    pub fn matches(self, sizes: &str) -> Self {
        self.matches_on("interp", sizes)
    }
}

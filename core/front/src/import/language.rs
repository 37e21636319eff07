//! Telling C and Fortran from a script.

use serde::{Deserialize, Serialize};

use super::c::is_c;
use super::fortran::is_fortran;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Language {
    C,
    Fortran,
}

impl Language {
    /// By the ending of a file's name, or else by its text. A script has none.
    pub fn of_file(name: &str, text: &str) -> Option<Self> {
        match name.rsplit_once('.').map_or("", |(_, ending)| ending).to_ascii_lowercase().as_str() {
            "py" | "loopy" => None,
            "c" | "h" | "i" => Some(Self::C),
            "f" | "for" | "ftn" | "f77" | "f90" | "f95" | "f03" | "f08" | "f18" | "fpp" | "floopy" => {
                Some(Self::Fortran)
            }
            _ => Self::of(text),
        }
    }

    pub fn of(text: &str) -> Option<Self> {
        if is_fortran(text) { Some(Self::Fortran) } else { is_c(text).then_some(Self::C) }
    }

    /// For text that is pasted into a script. A few statements of Python may look like C, but their loops do not.
    pub fn of_pasted(text: &str) -> Option<Self> {
        let has_loop = || ["for(", "for (", "while(", "while ("].iter().any(|start| text.contains(start));
        Self::of(text).filter(|language| *language != Self::C || has_loop())
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::C => "C",
            Self::Fortran => "Fortran",
        }
    }
}

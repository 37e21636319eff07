//! The faults that a run's own checks have noted.

use base::Diagnostic;

use crate::lower::FaultLog;

impl FaultLog {
    /// The size of the buffer.
    pub(super) fn bytes(&self) -> usize {
        4 * (Self::RECORDS + Self::CAPACITY * self.width)
    }

    /// The error for the first fault in the buffer's final contents, if there was one.
    pub(super) fn first(&self, contents: &[u8]) -> Option<Diagnostic> {
        let words: Vec<i32> = contents.as_chunks().0.iter().map(|word| i32::from_le_bytes(*word)).collect();
        let record =
            words[Self::RECORDS..].chunks_exact(self.width).take(words[Self::COUNT] as usize).min()?;
        let Some(check) = self.checks.get((record[Self::CHECK] as usize).wrapping_sub(1)) else {
            return Some(super::device_fault("the device noted a fault, but not which"));
        };
        let mut pieces = check.message.split("{}");
        let start = pieces.next().unwrap_or_default().to_owned();
        let values = record[Self::CHECK + 1..].iter();
        let message = values.zip(pieces).fold(start, |text, (value, piece)| format!("{text}{value}{piece}"));
        Some(Diagnostic::error(check.span, message).hint(check.hint))
    }
}

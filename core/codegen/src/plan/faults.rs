//! The faults that a run's own tests have noted.

use base::Diagnostic;

use super::device_fault;
use crate::program::FaultLog;

/// The size of the log's buffer.
pub fn bytes(log: &FaultLog) -> usize {
    4 * (FaultLog::RECORDS + FaultLog::CAPACITY * log.width)
}

/// The error for the first fault in the buffer's final contents, if there was one.
pub fn first(log: &FaultLog, contents: &[u8]) -> Option<Diagnostic> {
    let words: Vec<i32> = contents.as_chunks().0.iter().map(|word| i32::from_le_bytes(*word)).collect();
    let record =
        words[FaultLog::RECORDS..].chunks_exact(log.width).take(words[FaultLog::COUNT] as usize).min()?;
    let Some(test) = log.tests.get((record[FaultLog::TEST] as usize).wrapping_sub(1)) else {
        return Some(device_fault("the device noted a fault, but not which"));
    };
    let mut pieces = test.message.split("{}");
    let start = pieces.next().unwrap_or_default().to_owned();
    let values = record[FaultLog::TEST + 1..].iter();
    let message = values.zip(pieces).fold(start, |text, (value, piece)| format!("{text}{value}{piece}"));
    Some(Diagnostic::error(test.span, message).hint(test.hint))
}

//! Finding the code in a script as it was saved or pasted.

use base::Span;
use ir::notation::{Text, TextBuilder};

/// The script without a byte-order mark, Markdown fences, prompts or the output between prompts, with
/// `\n` for every line break and a plain space for every no-break space.
pub fn code_in(source: &str) -> Text {
    let body = source.trim_start_matches('\u{feff}');
    // Prompts after the first triple quote may be a docstring's.
    let head = ["\"\"\"", "'''"].iter().fold(body, |head, quotes| head.split(quotes).next().unwrap_or(head));
    let is_transcript = head.lines().any(|line| after_prompt(line).is_some());

    let mut code = TextBuilder::default();
    let mut in_code = false;
    for line in body.lines().flat_map(|line| line.split('\r')) {
        let kept = if is_transcript {
            after_prompt(line).or_else(|| after_continuation(line).filter(|_| in_code))
        } else {
            Some(line).filter(|line| !line.trim_start().starts_with("```"))
        };
        in_code = kept.is_some();
        let Some(kept) = kept else { continue };
        let mut offset = kept.as_ptr().addr() - source.as_ptr().addr();
        for (index, part) in kept.split(NO_BREAK_SPACE).enumerate() {
            if index > 0 {
                code.push_synthetic(" ", Span::new(offset, offset + NO_BREAK_SPACE.len_utf8()));
                offset += NO_BREAK_SPACE.len_utf8();
            }
            code.push_verbatim(part, offset);
            offset += part.len();
        }
        if offset < source.len() {
            code.push_verbatim("\n", offset);
        }
    }
    code.finish(Span::NONE)
}

const NO_BREAK_SPACE: char = '\u{a0}';

/// What follows `>>>` or IPython's `In [1]:`.
fn after_prompt(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let numbered =
        || line.strip_prefix("In [")?.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix("]:");
    after_gap(line.strip_prefix(">>>").or_else(numbered)?)
}

fn after_continuation(line: &str) -> Option<&str> {
    let rest = line.trim_start().strip_prefix("...")?;
    after_gap(rest.strip_prefix(':').unwrap_or(rest))
}

fn after_gap(rest: &str) -> Option<&str> {
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix([' ', NO_BREAK_SPACE]) }
}

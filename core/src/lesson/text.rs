//! Reading a lesson from a script's opening comment. The page does this itself, without the compiler.

use crate::Span;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lesson {
    pub title: String,
    pub text: Vec<Block>,
    pub challenge: Vec<Block>,
    pub hints: Vec<Vec<Block>>,
    pub(super) goals: Vec<(String, Span)>,
    pub(super) seal: Option<(String, Span)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Block {
    Paragraph(String),
    /// Lines that are indented by four spaces.
    Code(String),
    /// Lines that start with `- `.
    List(Vec<String>),
}

#[derive(Clone, Copy)]
enum Section {
    Text,
    Challenge,
    Hint,
}

impl Lesson {
    /// `None` unless the script starts with `# Lesson:`.
    pub fn read(source: &str) -> Option<Self> {
        let filled = lines(source).skip_while(|(line, _)| line.is_empty());
        let mut comments = filled.map_while(|(line, span)| Some((line.strip_prefix('#')?, span)));
        let title = comments.next()?.0.trim().strip_prefix("Lesson:")?.trim().to_owned();
        let mut lesson = Self { title, ..Self::default() };
        let (mut section, mut continues) = (Section::Text, false);
        for (line, span) in comments {
            let line = line.strip_prefix(' ').unwrap_or(line);
            let (key, rest) = line.split_once(':').map_or(("", line), |(key, rest)| (key, rest.trim()));
            let mut content = "";
            match key {
                "Goal" => lesson.goals.push((rest.to_owned(), span)),
                "Seal" => lesson.seal = Some((rest.to_owned(), span)),
                "Challenge" => (section, continues, content) = (Section::Challenge, false, rest),
                "Hint" => {
                    lesson.hints.push(Vec::new());
                    (section, continues, content) = (Section::Hint, false, rest);
                }
                _ => content = line,
            }
            let blocks = match section {
                Section::Text => &mut lesson.text,
                Section::Challenge => &mut lesson.challenge,
                Section::Hint => lesson.hints.last_mut()?,
            };
            if !content.is_empty() {
                append(blocks, content, continues);
            }
            continues = !content.is_empty();
        }
        Some(lesson)
    }

    /// The first paragraph, which stands for the lesson in a list.
    pub fn summary(&self) -> &str {
        match self.text.first() {
            Some(Block::Paragraph(text)) => text,
            _ => "",
        }
    }
}

/// Each line without the space around it, and its place.
pub(super) fn lines(source: &str) -> impl Iterator<Item = (&str, Span)> {
    source.trim_start_matches('\u{feff}').lines().map(move |line| {
        let line = line.trim();
        let start = line.as_ptr().addr() - source.as_ptr().addr();
        (line, Span::new(start, start + line.len()))
    })
}

/// `continues` says that no blank line parts `line` from the last block.
fn append(blocks: &mut Vec<Block>, line: &str, continues: bool) {
    let (code, item) = (line.strip_prefix("    ").or(line.strip_prefix('\t')), line.strip_prefix("- "));
    match (blocks.last_mut().filter(|_| continues), code, item) {
        (Some(Block::Code(text)), Some(code), _) => text.extend(["\n", code]),
        (_, Some(code), _) => blocks.push(Block::Code(code.to_owned())),
        (Some(Block::List(items)), _, Some(item)) => items.push(item.to_owned()),
        (_, _, Some(item)) => blocks.push(Block::List(vec![item.to_owned()])),
        (Some(Block::List(items)), ..) => {
            if let Some(text) = items.last_mut() {
                text.extend([" ", line.trim()]);
            }
        }
        (Some(Block::Paragraph(text)), ..) => text.extend([" ", line.trim()]),
        _ => blocks.push(Block::Paragraph(line.trim().to_owned())),
    }
}

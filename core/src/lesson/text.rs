//! Reading a lesson from a script's opening comment. The page does this itself, without the compiler.

use base::Span;

use super::goal::starts_as_goal;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lesson {
    pub title: String,
    pub text: Vec<Passage>,
    pub challenge: Vec<Passage>,
    pub hints: Vec<Vec<Passage>>,
    pub(super) goals: Vec<(String, Span)>,
    pub(super) seal: Option<(String, Span)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Passage {
    Paragraph(String),
    /// Lines that are indented by four spaces.
    Code(String),
    /// Lines that start with `- `.
    List(Vec<String>),
}

#[derive(Clone, Copy, PartialEq)]
enum Heading {
    Challenge,
    Hint,
    Goal,
    Seal,
}

/// The comment that ends the given code.
pub(super) const DIVIDER: &str = "Your steps";

impl Lesson {
    /// `None` unless the script starts with `# Lesson:`.
    pub fn read(source: &str) -> Option<Self> {
        let mut rest = lines(source).skip_while(|(line, _)| line.is_empty());
        let title = rest.next()?.0.strip_prefix('#')?.trim().strip_prefix("Lesson:")?.trim().to_owned();
        let mut lesson = Self { title, ..Self::default() };
        let rest: Vec<(&str, Span)> = rest.collect();
        let (opening, below) = rest.split_at(opening_length(&rest));
        let (mut section, mut previous) = (None, "");
        for &(line, span) in opening {
            let line = comment(line).unwrap_or_default();
            let mut content = line;
            if let Some((key, value)) = field(line, previous) {
                (previous, content) = ("", "");
                lesson.note(key, value, span);
                if matches!(key, Heading::Challenge | Heading::Hint) {
                    (section, content) = (Some(key), value);
                }
            }
            let blocks = match section {
                None => &mut lesson.text,
                Some(Heading::Hint) => lesson.hints.last_mut()?,
                Some(_) => &mut lesson.challenge,
            };
            if !content.is_empty() {
                append(blocks, content, !previous.is_empty());
            }
            previous = content;
        }
        // A goal or a seal that has strayed into the given code still counts.
        for &(line, span) in below.iter().take_while(|(line, _)| !is_divider(line)) {
            let found = comment(line).and_then(|line| field(line, ""));
            if let Some((key, value)) = found.filter(|(key, value)| key.is_evident_from(value)) {
                lesson.note(key, value, span);
            }
        }
        Some(lesson)
    }

    fn note(&mut self, key: Heading, value: &str, span: Span) {
        match key {
            Heading::Goal => self.goals.push((value.to_owned(), span)),
            Heading::Seal => self.seal = Some((value.to_ascii_lowercase(), span)),
            Heading::Hint => self.hints.push(Vec::new()),
            Heading::Challenge => {}
        }
    }

    /// The code on its `# Seal:` line.
    pub fn seal(&self) -> Option<&str> {
        self.seal.as_ref().map(|(seal, _)| seal.as_str())
    }

    /// The first paragraph, which stands for the lesson in a list.
    pub fn summary(&self) -> &str {
        match self.text.first() {
            Some(Passage::Paragraph(text)) => text,
            _ => "",
        }
    }
}

impl Heading {
    /// Whether `value` can hardly be anything but what follows this key.
    fn is_evident_from(self, value: &str) -> bool {
        match self {
            Heading::Goal => starts_as_goal(value),
            Heading::Seal => {
                matches!(value.len(), 0 | 8) && value.bytes().all(|byte| byte.is_ascii_hexdigit())
            }
            Heading::Challenge | Heading::Hint => false,
        }
    }
}

/// The key and the value of a comment such as `Goal: nests 1`. A key is known in any spelling, unless it reads
/// as part of the sentence on the `previous` line.
fn field<'a>(line: &'a str, previous: &str) -> Option<(Heading, &'a str)> {
    const KEYS: [(&str, Heading); 4] = [
        ("Challenge", Heading::Challenge),
        ("Hint", Heading::Hint),
        ("Goal", Heading::Goal),
        ("Seal", Heading::Seal),
    ];
    let (written, value) = line.split_once(':').filter(|_| code_in(line).is_none())?;
    let (word, value) = (written.trim_matches(['#', ' ', '\t']), value.trim());
    let singular = word.strip_suffix(['s', 'S']).unwrap_or(word);
    let &(name, key) = KEYS.iter().find(|(name, _)| name.eq_ignore_ascii_case(singular))?;
    let starts_sentence = previous.is_empty() || previous.ends_with(['.', '?', '!']);
    (written == name || key.is_evident_from(value) || (word == singular && starts_sentence))
        .then_some((key, value))
}

/// How many lines after the title belong to the opening comment. It goes on past a blank line if a key follows
/// before the code.
fn opening_length(lines: &[(&str, Span)]) -> usize {
    let comments = lines.iter().take_while(|(line, _)| !is_code(line));
    let keyed =
        comments.enumerate().filter(|(_, (line, _))| comment(line).and_then(|it| field(it, "")).is_some());
    let last = keyed.last().map_or(0, |(at, _)| at);
    last + lines[last..].iter().take_while(|(line, _)| line.starts_with('#')).count()
}

fn comment(line: &str) -> Option<&str> {
    line.strip_prefix('#').map(|text| text.strip_prefix(' ').unwrap_or(text))
}

fn code_in(comment: &str) -> Option<&str> {
    comment.strip_prefix("    ").or(comment.strip_prefix('\t'))
}

pub(super) fn is_code(line: &str) -> bool {
    !line.is_empty() && !line.starts_with('#')
}

pub(super) fn is_divider(line: &str) -> bool {
    comment(line).is_some_and(|text| text.trim().starts_with(DIVIDER))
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
fn append(blocks: &mut Vec<Passage>, line: &str, continues: bool) {
    let (code, item) = (code_in(line), line.strip_prefix("- "));
    match (blocks.last_mut().filter(|_| continues), code, item) {
        (Some(Passage::Code(text)), Some(code), _) => text.extend(["\n", code]),
        (_, Some(code), _) => blocks.push(Passage::Code(code.to_owned())),
        (Some(Passage::List(items)), _, Some(item)) => items.push(item.to_owned()),
        (_, _, Some(item)) => blocks.push(Passage::List(vec![item.to_owned()])),
        (Some(Passage::List(items)), ..) => {
            if let Some(text) = items.last_mut() {
                text.extend([" ", line.trim()]);
            }
        }
        (Some(Passage::Paragraph(text)), ..) => text.extend([" ", line.trim()]),
        _ => blocks.push(Passage::Paragraph(line.trim().to_owned())),
    }
}

//! Syntax colours for generated code. The emitters' output is regular enough to colour a line at a time.

#[rustfmt::skip]
const KEYWORDS: &[&str] = &[
    "alias", "break", "case", "const", "continue", "do", "else", "extern", "false", "fn", "for", "if",
    "inline", "let", "loop", "override", "read", "read_write", "restrict", "return", "static", "storage",
    "struct", "true", "typedef", "uniform", "var", "void", "volatile", "while", "workgroup",
];
#[rustfmt::skip]
const TYPES: &[&str] = &[
    "array", "atomic", "bool", "char", "double", "f", "int", "long", "ptr", "short", "i", "size_t", "u",
    "uchar", "uint", "ulong", "unsigned", "ushort", "float", "vec",
];
/// Words that show where the work is parallel.
#[rustfmt::skip]
const PARALLEL: &[&str] = &[
    "__local", "__shared__", "__syncthreads", "barrier", "blockIdx", "get_group_id", "get_local_id",
    "local_invocation_id", "storageBarrier", "threadIdx", "workgroupBarrier", "workgroup_id",
];

/// A line as HTML, which a browser parses many times faster than the page could make an element of each token.
pub fn highlight(mut line: &str) -> String {
    let mut html = String::new();
    while !line.is_empty() {
        let (class, length) = token(line);
        let text = html_escape::encode_text(&line[..length]);
        match class {
            "" => html.push_str(&text),
            _ => html.extend(["<span class=\"", class, "\">", &text, "</span>"]),
        }
        line = &line[length..];
    }
    html
}

/// The class and length of the token that starts `rest`.
fn token(rest: &str) -> (&'static str, usize) {
    if rest.starts_with("//") {
        return ("tok-comment", rest.len());
    }
    if rest.starts_with("/*") {
        return ("tok-comment", rest.find("*/").map_or(rest.len(), |end| end + 2));
    }
    let first = rest.chars().next().unwrap_or_default();
    let is_number = first.is_ascii_digit();
    let in_word = |c: char| c.is_ascii_alphanumeric() || c == '_' || is_number && c == '.';
    if !in_word(first) && first != '#' && first != '@' {
        return ("", first.len_utf8());
    }
    let length = rest[1..].find(|c| !in_word(c)).map_or(rest.len(), |end| end + 1);
    (if is_number { "tok-number" } else { word_class(&rest[..length], &rest[length..]) }, length)
}

fn word_class(word: &str, after: &str) -> &'static str {
    // `float4`, `int32_t`, `f32` and `vec3` are a stem and a width. The stems `f`, `i` and `u` are also names.
    let stem = word.trim_end_matches("_t").trim_end_matches(|c: char| c.is_ascii_digit());
    if PARALLEL.contains(&word) {
        "tok-parallel"
    } else if KEYWORDS.contains(&word) || word.starts_with(['#', '@']) || word.starts_with("__") {
        "tok-keyword"
    } else if TYPES.contains(&word) && word.len() > 1
        || TYPES.contains(&stem) && (stem.len() > 1 || word.ends_with("32"))
    {
        "tok-type"
    } else if after.starts_with('(') {
        "tok-function"
    } else {
        ""
    }
}

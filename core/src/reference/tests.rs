//! The pages that are generated from the library, and the tests of its examples.

use base::{Severity, Span};
use front::script::support::{self, Support, TABLE};
use ir::Target;

use super::entries;
use crate::Document;

const GENERATED: &str =
    "<!-- Generated: run `UPDATE=1 cargo test -p loopscope-core reference` after changing the library. -->\n";

fn reference_page() -> String {
    let mut page = format!(
        "{GENERATED}\n# Function reference\n\nFunctions under `lp.` take the arguments of loopy's. Those under `ls.` are loopscope's own. \
         Each example is a whole script.\n"
    );
    let entries = entries();
    let groups = || entries.chunk_by(|a, b| a.group == b.group);
    page += "\n";
    for group in groups() {
        let links: Vec<_> = group
            .iter()
            .map(|entry| format!("[`{}`](#{}{})", entry.name, entry.module, entry.name.to_lowercase()))
            .collect();
        page += &format!("- **{}:** {}\n", group[0].group, links.join(", "));
    }
    for group in groups() {
        page += &format!("\n## {}\n", group[0].group);
        for entry in group {
            let name = format!("{}.{}", entry.module, entry.name);
            page += &format!(
                "\n### {name}\n\n`{name}({})`\n\n{}\n\n```python\n{}\n```\n",
                entry.parameters, entry.help, entry.example
            );
        }
    }
    page
}

fn support_page() -> String {
    let mut rows = Vec::new();
    for entry in entries().into_iter().filter(|entry| entry.module == "lp") {
        rows.push((entry.name.clone(), format!("[Yes](reference.md#lp{})", entry.name.to_lowercase())));
    }
    for (support, names) in TABLE {
        let status = match support {
            Support::Consumes => "Passed over: it only reads a kernel".to_owned(),
            Support::Ignored => "Ignored: the page or the command line chooses this".to_owned(),
            Support::Spelling => "Yes".to_owned(),
            Support::Statistics => "[Yes](counting.md#in-a-script)".to_owned(),
            Support::Reflects => "[Yes](scripts.md#looking-into-a-kernel)".to_owned(),
            Support::Class => "Yes, in `isinstance`, `except` and annotations".to_owned(),
            Support::Lacks(reason) => format!("No: {reason}"),
        };
        rows.extend(names.split(' ').map(|name| (name.to_owned(), status.clone())));
    }
    rows.sort_by_key(|(name, _)| name.to_lowercase());
    let rows: String = rows.iter().map(|(name, status)| format!("| `{name}` | {status} |\n")).collect();
    format!(
        "{GENERATED}\n# Support for loopy\n\nThese are all the functions and classes that loopy 2025.2 exports, and a few from its \
         submodules. The result of a call that is passed over or unsupported is an error only if it reaches the kernel.\n\n\
         | Name | Supported |\n| --- | --- |\n{rows}"
    )
}

#[test]
#[expect(clippy::disallowed_methods, reason = "the pages are files of the repository")]
fn the_generated_pages_are_current() {
    for (name, page) in [("reference.md", reference_page()), ("loopy-support.md", support_page())] {
        let path = format!("{}/../docs/{name}", env!("CARGO_MANIFEST_DIR"));
        if std::env::var("UPDATE").is_ok() {
            std::fs::write(&path, &page).unwrap();
        }
        assert!(
            std::fs::read_to_string(&path).unwrap() == page,
            "docs/{name} is stale: run this test with UPDATE=1"
        );
    }
}

#[test]
fn each_name_has_one_meaning() {
    let mut names: Vec<String> =
        entries().into_iter().map(|entry| entry.name).chain(support::names().map(str::to_owned)).collect();
    names.sort();
    let twice: Vec<_> = names.windows(2).filter(|pair| pair[0] == pair[1]).map(|pair| &pair[0]).collect();
    assert!(twice.is_empty(), "{twice:?}");
}

#[test]
fn every_example_uses_its_function_and_generates_code() {
    let mut faults = Vec::new();
    for entry in entries() {
        let name = format!("{}.{}", entry.module, entry.name);
        let document = Document::new(&entry.example);
        let is_live = |at: usize| {
            let holds = |span: &Span| (span.start..span.end).contains(&(at as u32));
            !document.passed_over().iter().any(holds)
                || document.printed().iter().any(|it| holds(&it.span) && !it.text.starts_with('<'))
        };
        if !entry.example.match_indices(&format!("{name}(")).any(|(at, _)| is_live(at)) {
            faults.push(format!("{name}: its example does not use it"));
        }
        let code = document.last_step().and_then(|step| document.generate(step, Target::OpenCl));
        let warnings = document
            .diagnostics()
            .iter()
            .filter(|diagnostic| diagnostic.severity == Severity::Warning)
            .cloned();
        faults
            .extend(code.err().into_iter().chain(warnings).map(|fault| format!("{name}: {}", fault.message)));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

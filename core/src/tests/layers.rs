//! Cargo keeps the crates free of cycles. This does the same for the modules of each.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// Each top-level module with those that it imports.
type Imports = BTreeMap<String, BTreeSet<String>>;

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    std::fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path())
}

/// A file's code without its comments and tests.
#[allow(clippy::disallowed_methods, reason = "the sources are this test's input")]
fn code(file: &Path) -> String {
    let text = std::fs::read_to_string(file).unwrap();
    let lines = text.lines().take_while(|line| *line != "mod tests {");
    lines.filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n")
}

/// The first name of each path that follows `prefix`, as `a` and `b` in `crate::{a::X, b}`.
fn heads<'a>(code: &'a str, prefix: &str) -> Vec<&'a str> {
    let word =
        |text: &'a str| text.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
    let mut heads = Vec::new();
    for rest in code.split(prefix).skip(1) {
        heads.push(word(rest));
        let mut depth = 0;
        for (at, c) in rest.char_indices() {
            depth += i32::from(c == '{') - i32::from(c == '}');
            match (depth, c) {
                (0, _) => break,
                (1, '{' | ',') => heads.push(word(&rest[at + 1..])),
                _ => {}
            }
        }
    }
    heads
}

/// The names that a module takes from its crate's root. `depth` is how many `super`s lead there.
fn taken(path: &Path, depth: usize) -> Vec<String> {
    let name = path.file_stem().unwrap();
    if name == "tests" || !path.is_dir() && path.extension().is_none_or(|it| it != "rs") {
        return Vec::new();
    } else if path.is_dir() {
        return entries(path).flat_map(|inner| taken(&inner, depth + 1)).collect();
    }
    let (code, up) = (code(path), "super::".repeat(depth - usize::from(name == "mod")));
    [heads(&code, "crate::"), heads(&code, &up)].concat().into_iter().map(String::from).collect()
}

fn imports(source: &Path) -> Imports {
    let root = code(&source.join("lib.rs"));
    let name = |path: &Path| path.file_stem().unwrap().to_str().unwrap().to_owned();
    let modules: Vec<PathBuf> =
        entries(source).filter(|path| !["lib", "main"].contains(&&*name(path))).collect();
    // The root hands on items of its modules.
    let mut homes: BTreeMap<String, String> = modules.iter().map(|it| (name(it), name(it))).collect();
    for statement in root.split("use ").skip(1).filter_map(|rest| rest.split(';').next()) {
        let words = statement.split(|c: char| !c.is_alphanumeric() && c != '_');
        let mut words = words.filter(|word| !["", "self", "crate"].contains(word));
        if let Some(home) = words.next().and_then(|first| homes.get(first).cloned()) {
            words.for_each(|item| _ = homes.entry(item.to_owned()).or_insert(home.clone()));
        }
    }
    let mut imports = Imports::new();
    for module in &modules {
        let used = taken(module, 1).into_iter().filter_map(|item| homes.get(&item).cloned());
        imports.entry(name(module)).or_default().extend(used.filter(|home| *home != name(module)));
    }
    imports
}

/// The modules that lie on a cycle, or between two.
fn tangled(mut imports: Imports) -> Imports {
    loop {
        let rest = imports.clone();
        imports.retain(|module, used| {
            used.retain(|other| rest.contains_key(other));
            !used.is_empty() && rest.values().any(|others| others.contains(module))
        });
        if imports == rest {
            return imports;
        }
    }
}

#[test]
fn no_modules_of_a_crate_import_one_another() {
    let core = Path::new(env!("CARGO_MANIFEST_DIR"));
    let crates = entries(core).chain([core.into(), core.join("../worker-native"), core.join("../web")]);
    let sources: Vec<PathBuf> =
        crates.map(|it| it.join("src")).filter(|it| it.join("lib.rs").exists()).collect();
    assert_eq!(sources.len(), 11);
    let cycles = sources.iter().map(|source| (source, tangled(imports(source))));
    assert_eq!(Vec::from_iter(cycles.filter(|(_, cycle)| !cycle.is_empty())), []);
}

#[test]
fn a_cycle_would_be_found() {
    let mut imports = imports(&Path::new(env!("CARGO_MANIFEST_DIR")).join("ir/src"));
    assert!(imports["step"].contains("schedule") && imports["schedule"].contains("rewrite"));
    imports.get_mut("rewrite").unwrap().insert("step".into());
    assert_eq!(Vec::from_iter(tangled(imports).into_keys()), ["rewrite", "schedule", "step"]);
}

use crate::Document;
#[test]
fn scratch() {
    let pattern = std::env::var("ONLY").unwrap_or_default();
    let loud = std::env::var("LOUD").is_ok();
    let root = std::env::var("DIR").unwrap_or(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/cases").into());
    let mut paths: Vec<_> = std::fs::read_dir(root)
        .unwrap()
        .flatten()
        .filter_map(|d| std::fs::read_dir(d.path()).ok())
        .flatten()
        .flatten()
        .map(|d| d.path())
        .collect();
    paths.sort();
    for path in paths.iter().filter(|p| p.to_string_lossy().contains(&pattern)) {
        let source = std::fs::read_to_string(path.join("kernel.py")).unwrap();
        let r = std::panic::catch_unwind(|| {
            let document = Document::new(&source);
            let t = std::time::Instant::now();
            for s in 0..document.steps().len() {
                let _ = document.scheduled(s);
            }
            let sched = t.elapsed().as_millis();
            for s in 0..document.steps().len() {
                document.state(s);
            }
            let ms = t.elapsed().as_millis() - sched;
            let report = document.check();
            let v: String = report
                .steps
                .iter()
                .map(|s| format!("{}{} ", &s.verdict.to_string()[..3], if s.repaired { "*" } else { "" }))
                .collect();
            println!("{} {sched}+{ms}ms {v}", path.file_name().unwrap().to_string_lossy());
            for d in report.diagnostics.iter().filter(|d| d.severity > crate::Severity::Note) {
                println!(
                    "    {:?} L{}: {} [{}]",
                    d.severity,
                    d.span.line(&source),
                    d.message,
                    d.hint.clone().unwrap_or_default()
                );
            }
            if loud {
                for s in &report.steps {
                    println!("    - {}", s.explanation);
                }
                if let Ok(t) = document.dependences(report.steps.len().saturating_sub(1)) {
                    for d in &t.dependences {
                        println!(
                            "      {} {} -> {} ({}) {:?}",
                            d.kind,
                            d.source.text,
                            d.sink.text,
                            d.vector.iter().map(|d| d.to_string()).collect::<Vec<_>>().join(","),
                            d.carrier
                        );
                    }
                    println!(
                        "      {:?}",
                        t.loops.iter().map(|l| (&l.iname, l.parallelism)).collect::<Vec<_>>()
                    );
                }
            }
        });
        if r.is_err() {
            println!("{path:?} PANIC");
        }
    }
}

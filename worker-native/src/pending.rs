pub mod link {
    use loopscope_core::{Diagnostic, Span, Target};
    #[derive(Clone, Default)]
    pub struct Link {
        pub source: String,
        pub step: Option<usize>,
        pub target: Option<Target>,
        pub params: std::collections::BTreeMap<String, f64>,
        pub seed: u64,
    }
    pub fn encode(_: &Link) -> String {
        todo!()
    }
    pub fn decode(_: &str) -> Result<Link, Diagnostic> {
        Err(Diagnostic::error(Span::default(), "links are not read yet"))
    }
}

//! Writing a sketch as script: with `for` blocks, without them, or as a list of objects.

use super::{Deed, Sketch, SketchedLine};

impl Sketch<'_> {
    pub(super) fn spelt(self) -> String {
        // Without `seq_dependencies` a statement may lack the dependency on the one before it, and so be unordered.
        let is_sequential = !self.random.one_in(5);
        let is_joint = self.random.one_in(3);
        let follows =
            |at: usize| (!is_sequential && at > 0 && !self.random.one_in(4)).then(|| format!("s{}", at - 1));
        let dependencies: Vec<Option<String>> = (0..self.lines.len()).map(follows).collect();
        let instructions = match self.random.between(0, 7) {
            // loopy has no class for an atomic update that gives the old value.
            0 if !self
                .lines
                .iter()
                .any(|it| matches!(&it.deed, Deed::Atomic { target, .. } if target.contains(','))) =>
            {
                self.as_objects(&dependencies)
            }
            style => self.as_text(&dependencies, style > 3),
        };
        let (least, sizes) =
            (self.random.pick(&[0, 0, 0, 1]), &self.sizes[..1 + usize::from(self.sizes[1] == "m")]);
        let assumptions: Vec<String> = sizes.iter().map(|size| format!("{size} >= {least}")).collect();
        let declarations: String = self.declarations.values().map(|it| format!("    {it},\n")).collect();
        let mut keywords = format!("assumptions='{}'", assumptions.join(" and "));
        keywords.extend(is_sequential.then_some(", seq_dependencies=True"));
        keywords.extend(self.random.one_in(20).then_some(", options=lp.Options(return_dict=True)"));
        let (domains, sizes) = (self.domain_texts(is_joint), sizes.join(", "));
        let mut script = format!(
            "knl = lp.make_kernel({domains:?}, {instructions}, [\n{declarations}    \
             lp.ValueArg('{sizes}', np.int32)], {keywords})\n"
        );
        for (name, arguments) in &self.callees {
            script += &format!("{name} = lp.make_function({arguments}, name='{name}')\n");
            script += &format!("knl = lp.merge([knl, {name}])\n");
        }
        script
    }

    /// One domain for all the inames, or one for each.
    fn domain_texts(&self, is_joint: bool) -> Vec<String> {
        let text = |together: &[(String, String)]| {
            let (inames, ranges): (Vec<String>, Vec<String>) = together.iter().cloned().unzip();
            format!("{{[{}]: {}}}", inames.join(", "), ranges.join(" and "))
        };
        self.domains.chunks(if is_joint { self.domains.len() } else { 1 }).map(text).collect()
    }

    fn as_text(&self, dependencies: &[Option<String>], has_blocks: bool) -> String {
        let mut text: String =
            self.rules.iter().map(|(name, body)| format!("{name}(at) := {body}\n")).collect();
        let mut open: &[String] = &[];
        for (at, (line, dependency)) in self.lines.iter().zip(dependencies).enumerate() {
            let mut attributes = format!("id=s{at}");
            attributes.extend(dependency.as_ref().map(|id| format!(", dep={id}")));
            if has_blocks {
                let shared = open.iter().zip(&line.inames).take_while(|(old, new)| old == new).count();
                text += &"end\n".repeat(open.len() - shared);
                text.extend(line.inames[shared..].iter().map(|iname| format!("for {iname}\n")));
                open = &line.inames;
            } else if !line.inames.is_empty() {
                attributes += &format!(", inames={}", line.inames.join(":"));
            }
            text += &line.as_text(&attributes);
        }
        format!("'''\n{text}{}'''", "end\n".repeat(open.len()))
    }

    fn as_objects(&self, dependencies: &[Option<String>]) -> String {
        let rules =
            self.rules.iter().map(|(name, body)| format!("lp.SubstitutionRule('{name}', ('at',), '{body}')"));
        let statements = self.lines.iter().zip(dependencies).enumerate().map(|(at, (line, dependency))| {
            let id = if at == 0 { "lp.UniqueName('s0')".into() } else { format!("'s{at}'") };
            let mut keywords = format!("id={id}, within_inames=frozenset({:?})", line.inames);
            keywords.extend(dependency.as_ref().map(|id| format!(", depends_on=frozenset(['{id}'])")));
            keywords.extend(line.condition.as_ref().map(|it| format!(", predicates=frozenset(['{it}'])")));
            line.as_object(&keywords)
        });
        format!("[\n{}]", rules.chain(statements).map(|it| format!("    {it},\n")).collect::<String>())
    }
}

impl SketchedLine {
    fn as_text(&self, attributes: &str) -> String {
        let text = match &self.deed {
            Deed::Assign { declared: Some(dtype), target, value } => {
                format!("<{dtype}> {target} = {value} {{{attributes}}}\n")
            }
            Deed::Assign { target, value, .. } | Deed::Pair { targets: target, value } => {
                format!("{target} = {value} {{{attributes}}}\n")
            }
            Deed::Atomic { target, value } => format!("{target} = {value} {{{attributes}, atomic}}\n"),
            Deed::Barrier { is_global: true } => format!("... gbarrier {{{attributes}}}\n"),
            Deed::Barrier { is_global: false } => format!("... lbarrier {{{attributes}}}\n"),
            Deed::Nop => format!("... nop {{{attributes}}}\n"),
        };
        self.condition.iter().fold(text, |text, condition| format!("if {condition}\n{text}end\n"))
    }

    fn as_object(&self, keywords: &str) -> String {
        match &self.deed {
            Deed::Assign { declared, target, value } => {
                let dtype = match *declared {
                    None => String::new(),
                    Some("") => "None".into(),
                    Some(dtype) => format!("np.{dtype}"),
                };
                format!(
                    "lp.Assignment('{target}', '{value}', {keywords}, temp_var_type=lp.Optional({dtype}))"
                )
            }
            Deed::Atomic { target, value } => {
                format!(
                    "lp.Assignment('{target}', '{value}', {keywords}, atomicity=(lp.AtomicUpdate('bins'),))"
                )
            }
            Deed::Pair { targets, value } => {
                format!("lp.CallInstruction('{targets}', '{value}', {keywords})")
            }
            Deed::Barrier { is_global } => {
                let kind = if *is_global { "global" } else { "local" };
                format!("lp.BarrierInstruction({keywords}, synchronization_kind='{kind}')")
            }
            Deed::Nop => format!("lp.NoOpInstruction({keywords})"),
        }
    }
}

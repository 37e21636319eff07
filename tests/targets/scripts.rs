//! Scripts for the tests of generated code, native and in the browser: random ones, and the answers to lessons.

use loopscope_core::{Cause, Document, Target};

use base::random::Random;

/// The lesson with each of its right answers.
pub fn solved(lesson: &str, answers: &str) -> Vec<String> {
    let right = answers.split("\n\n").filter(|answer| answer.starts_with("# Right"));
    right.map(|answer| format!("{lesson}{answer}\n")).collect()
}

/// Random transformations of a random kernel, whose sizes are `n` and `m`. They need not be legal.
pub fn random_script(random: &mut Random) -> String {
    Script::random(random).text
}

/// Statements in `i`, `j` and `k`. Each `?` becomes a small offset.
const BODIES: &[&str] = &[
    "for i, j\nc[i, j] = c[i, j] + a[i + ?, j + ?]*a[i + ?, j] {id=last}\nend",
    "for i, j\nc[i, j] = sum(k, a[i, k + ?]*b[k, j + ?]) {id=last}\nend",
    "for i, j\nc[i + 2, j + 2] = c[i + ?, j + ?] - a[j, i] {id=last}\nend",
    "f(p, q) := a[p, q] - b[q + ?, p]\nfor i, j\nc[i, j] = f(i + ?, j)*f(i, j + ?) {id=last}\nend",
    "for i, j\n<> t = a[i, j + ?] + i\nc[i, j] = t*b[i + ?, j] - j {id=last}\nend",
    "for i\n<> t = b[i, ?]\nfor j\nc[i, 0] = c[i, 0] + t*a[i, j + ?] {id=last}\nend\nend",
    "for i, j\nif a[i, j] > 0\nc[i, j] = max(k, b[i + k, j + ?]) {id=last}\nend\nend",
    "for i\nfor j\nb[i, j] = a[i + ?, j]\nend\nfor k\nc[i, k] = b[i, k + ?] + a[i, k] {id=last}\nend\nend",
    "for i, j\nc[i, j] = a[i + ?, abs(b[i, j]) % 5 + j] if b[j, i] > ? else i*j {id=last}\nend",
];
const ROWS: &[&str] = &["0 <= i < n", "0 <= i < n", "1 <= i < n", "0 <= i < n and i mod 2 = 0"];
const COLUMNS: &[&str] = &["0 <= j < m", "0 <= j < m", "0 <= j < 5", "0 <= j <= i", "i <= j < i + 3"];

/// A script, and what the next step may refer to.
#[derive(Clone)]
struct Script {
    text: String,
    /// The untagged inames.
    inames: Vec<String>,
    /// The tagged inames that a tile may sweep.
    lanes: Vec<String>,
    /// The hardware axes that are still free, the next one last.
    groups: Vec<&'static str>,
    items: Vec<&'static str>,
}

impl Script {
    fn random(random: &mut Random) -> Script {
        let body = random.pick(BODIES);
        let offsets = |part: &str| part.replace('?', &random.between(0, 2).to_string());
        let body: String = body.split_inclusive('?').map(offsets).collect();
        let (rows, columns, terms) = (random.pick(ROWS), random.pick(COLUMNS), random.pick(&["3", "m"]));
        let text = format!(
            "knl = lp.make_kernel([\"{{[i, j]: {rows} and {columns}}}\", \"{{[k]: 0 <= k < {terms}}}\"], \"\"\"\n{body}\n\"\"\",\n\
             [lp.GlobalArg(\"a, b, c\", np.int32, shape=\"n + m + 8, n + m + 8\"), ...],\n\
             seq_dependencies=True, assumptions=\"n >= 0 and m >= 0\")\n"
        );
        let inames =
            ["i", "j", "k"].into_iter().filter(|iname| body.contains(iname)).map(str::to_owned).collect();
        let mut script =
            Script { text, inames, lanes: Vec::new(), groups: vec!["g.1", "g.0"], items: vec!["l.1", "l.0"] };
        for _ in 0..random.between(3, 9) {
            // A step that is refused, or that leaves no code to run, is left out.
            let mut next = script.clone();
            let Some(call) = next.step(random) else { continue };
            next.text += &format!("knl = lp.{call}\n");
            let document = Document::new(&next.text);
            let code = document.last_step().and_then(|step| document.generate(step, Target::OpenCl));
            if code.err().is_none_or(|error| error.cause == Cause::Internal) {
                script = next;
            }
        }
        script
    }

    fn step(&mut self, random: &mut Random) -> Option<String> {
        match random.between(0, 9) {
            0..=2 => self.split(random),
            3..=5 => self.loop_step(random),
            6..=8 => self.data_step(random),
            _ => Some(array_step(random)),
        }
    }

    fn take(&mut self, random: &mut Random) -> Option<String> {
        let last = self.inames.len().checked_sub(1)?;
        Some(self.inames.remove(random.between(0, last as i64) as usize))
    }

    fn split(&mut self, random: &mut Random) -> Option<String> {
        let (iname, length) = (self.take(random)?, random.between(2, 4));
        let (outer, inner) = match random.between(0, 5) {
            0 | 1 => (self.groups.pop(), self.items.pop()),
            2 => (None, Some(*random.pick(&["unr", "ilp", "ilp.seq", "vec"]))),
            _ => (None, None),
        };
        let mut options = random.pick(&["", "", ", slabs=(0, 1)", ", slabs=(1, 1)"]).to_string();
        for (part, tag) in [("outer", outer), ("inner", inner)] {
            options.extend(tag.map(|tag| format!(", {part}_tag='{tag}'")));
            match tag {
                None => self.inames.push(format!("{iname}_{part}")),
                Some(_) if part == "inner" => self.lanes.push(format!("{iname}_inner")),
                Some(_) => {}
            }
        }
        Some(format!("split_iname(knl, '{iname}', {length}{options})"))
    }

    fn loop_step(&mut self, random: &mut Random) -> Option<String> {
        let (a, b) = (self.take(random)?, self.take(random)?);
        let new = format!("{a}x");
        let (call, left) = match random.between(0, 9) {
            0 => (format!("chunk_iname(knl, '{a}', 3)"), vec![format!("{a}_outer"), format!("{a}_inner"), b]),
            1 => (format!("join_inames(knl, ['{a}', '{b}'], '{new}')"), vec![new]),
            2 => (format!("affine_map_inames(knl, '{a}', '{new}', '{new} = {a} + {b}')"), vec![new, b]),
            3 => (format!("affine_map_inames(knl, '{a}', '{new}', '{new} = n - 2*{a}')"), vec![new, b]),
            4 => (format!("duplicate_inames(knl, '{a}', 'id:last', '{new}')"), vec![a, new, b]),
            5 => (format!("rename_iname(knl, '{a}', '{b}', existing_ok=True)"), vec![b]),
            6 => (format!("split_reduction_{}ward(knl, '{a}')", random.pick(&["in", "out"])), vec![a, b]),
            7 => (format!("privatize_temporaries_with_inames(knl, '{a}')"), vec![a, b]),
            _ => (format!("prioritize_loops(knl, '{a}, {b}')"), vec![a, b]),
        };
        self.inames.extend(left);
        Some(call)
    }

    fn data_step(&mut self, random: &mut Random) -> Option<String> {
        let is_short = |iname: &&String| iname.ends_with("inner") || random.one_in(5);
        let sweep: Vec<String> = self.inames.iter().filter(is_short).chain(&self.lanes).cloned().collect();
        let tag = random.pick(&["None", "'l.auto'", "'l.auto'", "'unr'"]);
        let (array, boxed) = (random.pick(&["a", "a", "b", "c"]), random.pick(&["False", "True"]));
        Some(match random.between(0, 9) {
            0..=3 => format!(
                "add_prefetch(knl, '{array}', {sweep:?}, default_tag={tag}, fetch_bounding_box={boxed})"
            ),
            4 | 5 => format!("precompute(knl, 'f', {sweep:?}, default_tag={tag})"),
            6 => format!("buffer_array(knl, 'c', {sweep:?}, default_tag={tag})"),
            7 => format!("extract_subst(knl, 'f', '{array}[p, q]', 'p, q')"),
            8 => "assignment_to_subst(knl, 't')".to_owned(),
            _ => "realize_reduction(knl)".to_owned(),
        })
    }
}

fn array_step(random: &mut Random) -> String {
    let (array, axis) = (random.pick(&["a", "b", "c"]), random.between(0, 1));
    match random.between(0, 4) {
        0 => format!("tag_array_axes(knl, '{array}', 'f,f')"),
        1 => format!("add_padding(knl, '{array}', 0, 8)"),
        2 => format!("concatenate_arrays(knl, ['a', 'b'], axis_nr={axis})"),
        _ => format!("split_array_axis(knl, '{array}', {axis}, 3, '{}')", random.pick(&["C", "F"])),
    }
}

//! Cutting a product into the lanes and values of a matrix unit.

use base::sets::{Aff, Constraint, Set};
use base::{Diagnostic, Name, Result, Span};

use crate::kernel::{Expr, Iname, Kernel, MatrixUnit, Reindexing, Tag};
use crate::notation::Named;
use crate::step::{Call, Declared, Names, Transform};

/// The most values of a loop whose parts are written out.
const LONGEST: i64 = 256;

parameters! {
    pub struct UseMatrixUnit {
        kernel: Kernel,
        rows: Names,
        columns: Names,
        depth: Names,
        unit: MatrixUnit = MatrixUnit::Mma,
    }
}

impl Declared for UseMatrixUnit {
    const NAME: &str = "ls.use_matrix_unit";
    const HELP: &str = "Gives a product to the tensor cores. `rows` and `columns` are the loops over the sums of \
        one warp, and `depth` is the loop that they run over. A loop `i` of rows becomes `i_block` (`ilp`) and \
        `i_lane` (`l.1`, 8 long). A loop `j` of columns becomes `j_block` (`ilp`), `j_lane` (`l.0`, 4 long) and \
        `j_pair` (`vec`, 2 long). A loop `k` of depth becomes `k_block` and `k_unit`, which is 16 long and tagged \
        with `unit`: `\"mma\"` or `\"wgmma\"`. Put the warps on `l.2`. For several products, name several loops.\n\n\
        CUDA code then has that instruction, or is refused with the condition that failed. The factors must be \
        `float16` or `bfloat16` in local memory, and the sums `float32`. Other targets run the loops.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i, j, k]: 0 <= i, j, k < 16}", "c[i, j] = sum(k, a[i, k]*b[k, j])")
knl = lp.add_dtypes(knl, {"a, b": np.float16, "c": np.float32})
knl = ls.use_matrix_unit(knl, "i", "j", "k")
knl = lp.add_prefetch(knl, "a", "i_block, i_lane, k_block, k_unit", default_tag=None, temporary_address_space="local")
knl = lp.add_prefetch(knl, "b", "j_block, j_lane, j_pair, k_block, k_unit", default_tag=None, temporary_address_space="local")"#;
}

/// The ending of a new loop's name, its length and its tag.
type Part = (&'static str, i64, Tag);

impl Transform for UseMatrixUnit {
    fn transform(&self, mut kernel: Kernel, call: &mut Call) -> Result<Kernel> {
        let rows = [("lane", 8, Tag::Local(1))];
        let columns = [("lane", 4, Tag::Local(0)), ("pair", 2, Tag::Vec)];
        for (loops, what, multiple, parts) in
            [(&self.rows, "rows", 16, &rows[..]), (&self.columns, "columns", 8, &columns[..])]
        {
            for named in loops.distinct()? {
                if short_length(&kernel, named)?.is_none_or(|length| length % multiple != 0) {
                    return Err(misfit(named, what, multiple));
                }
                cut(&mut kernel, &named.name, Tag::Ilp, parts, call.span)?;
            }
        }
        for named in self.depth.distinct()? {
            let blocks = short_length(&kernel, named)?.map_or(Tag::None, |_| Tag::Unroll);
            let part = ("unit", MatrixUnit::DEPTH as i64, Tag::Unit(self.unit));
            cut(&mut kernel, &named.name, blocks, &[part], call.span)?;
        }
        Ok(kernel)
    }
}

/// The length of an untagged loop, if it runs from 0 to a small constant at most.
fn short_length(kernel: &Kernel, named: &Named) -> Result<Option<i64>> {
    let iname = kernel.find_iname(&named.name, named.span)?;
    if !matches!(iname.tag, Tag::None | Tag::Sequential) {
        let message =
            format!("`{}` is tagged `{}`, so it cannot be cut for a matrix unit", iname.name, iname.tag);
        return Err(Diagnostic::error(named.span, message).label(iname.span, "it is tagged here"));
    }
    let Some(range) = kernel.range_of(&[iname.name], &[])? else { return Ok(None) };
    let (range, value) = (range.and(&kernel.assumptions.clone().into()), Aff::var(iname.name));
    let last = range.max(&value)?.filter(|last| *last < LONGEST);
    Ok(last.filter(|_| range.min(&value) == Ok(Some(0))).map(|last| last + 1))
}

fn misfit(named: &Named, what: &str, multiple: i64) -> Diagnostic {
    let name = named.name;
    let message = format!(
        "a warp's {what} must run from 0 to a multiple of {multiple}, up to {LONGEST}, and `{name}` does not"
    );
    Diagnostic::error(named.span, message)
        .hint(format!("split it first, as in `lp.split_iname(knl, \"{name}\", 64)`, and name `{name}_inner`"))
}

/// Cuts a loop into one over blocks and the `parts` of a block, outermost first.
fn cut(kernel: &mut Kernel, old: &Name, blocks: Tag, parts: &[Part], span: Span) -> Result<()> {
    let iname = |ending: &str, tag| Iname::new(kernel.fresh_name(&format!("{old}_{ending}")), tag, span);
    let mut new = vec![iname("block", blocks)];
    let (mut value, mut constraints) = (Aff::var(new[0].name), Set::universe());
    for &(ending, length, tag) in parts {
        let part = iname(ending, tag);
        let position = Aff::var(part.name);
        constraints = constraints.with(Constraint::ge(&position, 0)).with(Constraint::lt(&position, length));
        value = value * length + position;
        new.push(part);
    }
    kernel.reindex(&Reindexing { old: vec![(*old, Expr::from(&value))], new, constraints, span }, &|_| true)
}

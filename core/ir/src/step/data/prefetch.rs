//! Copying part of an array into nearer memory.

use base::{Diagnostic, Name, Result, Span};

use super::stage::{Staging, StorageAxis, statement_id, temporary_name};
use super::uses::{Staged, StagedKind};
use crate::kernel::{Expr, Kernel, Space, Tag, Variable};
use crate::notation::{Match, Named};
use crate::step::names::{optional_inames, within};
use crate::step::{Call, Declared, Indices, Mention, Names, Transform};

parameters! {
    pub struct AddPrefetch {
        t_unit: Kernel,
        var_name: Mention,
        sweep_inames: Option<Names> = None,
        /,
        dim_arg_names: Option<Names> = None,
        default_tag: Tag = Tag::None,
        rule_name: Option<Named> = None,
        temporary_name: Option<Named> = None,
        temporary_address_space: Option<Space> = None,
        temporary_scope: Option<Space> = None,
        footprint_subscripts: Option<Vec<Indices>> = None,
        fetch_bounding_box: bool = false,
        fetch_outer_inames: Option<Names> = None,
        prefetch_insn_id: Option<Named> = None,
        within: Option<Match> = None,
    }
}

impl Declared for AddPrefetch {
    const NAME: &str = "lp.add_prefetch";
    const HELP: &str = "Copies the part of an array that the loops `sweep_inames` read into a temporary, \
        and reads that instead. For `a` the temporary is `a_fetch`, the statement `a_fetch_rule`, and its \
        loops `a_dim_0`, `a_dim_1` and so on, for the axes that vary. With `default_tag=\"l.auto\"` the \
        work-items of a group share the copying, and the temporary is local.\n\n\
        The copy runs inside `fetch_outer_inames`. By default these are the loops that the subscripts need, \
        the group axes, and the loops in which the array is written. `\"a$tag\"` picks the uses with that \
        tag, and `\"a[i, :]\"` spells out the part to copy.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "y[i] = x[i] + x[i + 1] + x[i + 2]")
knl = lp.split_iname(knl, "i", 32, outer_tag="g.0", inner_tag="l.0")
knl = lp.add_prefetch(knl, "x", "i_inner", default_tag="l.auto")
"#;
}

impl Transform for AddPrefetch {
    fn transform(&self, mut kernel: Kernel, call: &mut Call) -> Result<Kernel> {
        let Mention { name, tag, span, .. } = self.var_name;
        let array = kernel.find_variable(&name, span)?;
        let stem = tag.as_ref().map_or(name.to_string(), |tag| format!("{name}_{tag}"));
        let default_id = self.rule_name.map_or(format!("{stem}_fetch_rule"), |named| named.name.to_string());

        let ids = within(&kernel, &self.within)?;
        let stage = Staging {
            sweep: optional_inames(&kernel, &self.sweep_inames)?.unwrap_or_default(),
            patterns: self.patterns(array)?,
            outer: optional_inames(&kernel, &self.fetch_outer_inames)?,
            axes: self.axes(array, &stem)?,
            temporary: temporary_name(&kernel, &self.temporary_name, &format!("{stem}_fetch"))?,
            space: self.temporary_address_space.or(self.temporary_scope),
            dtype: array.dtype.clone(),
            id: statement_id(&kernel, &self.prefetch_insn_id, &default_id)?,
            bounding_box: self.fetch_bounding_box,
            source: Staged { name, tags: Vec::from_iter(tag), kind: StagedKind::Reads, ids, span },
        };
        stage.apply(&mut kernel, call)?;
        Ok(kernel)
    }
}

impl AddPrefetch {
    fn patterns(&self, array: &Variable) -> Result<Vec<Vec<Expr>>> {
        let own = Some(&self.var_name.indices).filter(|indices| !indices.is_empty());
        let listed = self.footprint_subscripts.iter().flatten().map(|Indices(indices)| indices);
        let patterns: Vec<Vec<Expr>> = own.into_iter().chain(listed).cloned().collect();
        match patterns.iter().find(|indices| indices.len() != array.axes.len()) {
            Some(indices) => {
                let message =
                    format!("`{}` takes {} indices, not {}", array.name, array.axes.len(), indices.len());
                Err(Diagnostic::error(indices.first().map_or(Span::NONE, |index| index.span), message))
            }
            None => Ok(patterns),
        }
    }

    fn axes(&self, array: &Variable, stem: &str) -> Result<Vec<StorageAxis>> {
        let given = self.dim_arg_names.as_ref().map_or(Ok(&[][..]), Names::distinct)?;
        let iname = |axis: usize| match given.get(axis) {
            Some(named) => named.name,
            None => Name::new(format!("{stem}_dim_{}", axis_label(array, axis))),
        };
        Ok((0..array.axes.len())
            .map(|axis| StorageAxis { axis, iname: iname(axis), shared: false, tag: self.default_tag })
            .collect())
    }
}

/// How generated inames refer to an axis: by its name, or else by its number.
pub(super) fn axis_label(array: &Variable, axis: usize) -> String {
    array.axes.get(axis).and_then(|axis| axis.name.as_ref()).map_or(axis.to_string(), Name::to_string)
}

//! Where an array's elements lie in its buffer, once sizes are known.

use base::{Cause, Diagnostic, Name, Result};

use crate::kernel::Variable;

/// Strides, offset and size count elements of the variable's type.
#[derive(Clone, Debug)]
pub struct Placement {
    pub shape: Vec<usize>,
    pub strides: Vec<i64>,
    pub offset: i64,
    /// The elements that the buffer needs. Every index fits an int32.
    pub size: usize,
}

impl Placement {
    pub fn of(variable: &Variable, value: &dyn Fn(&Name) -> Option<i64>) -> Result<Self> {
        let name = &variable.name;
        let too_large = || {
            Diagnostic::error(
                variable.span,
                format!("at these sizes, `{name}` is too large for int32 indices"),
            )
            .because(Cause::Limit)
            .hint("choose smaller sizes")
        };
        let layout =
            variable.strides().ok_or_else(|| Diagnostic::internal(format!("`{name}` has no shape")))?;
        let lengths = variable.axes.iter().map(|axis| axis.length.as_ref()?.eval(value));
        let shape = lengths.map(|length| Some(i32::try_from(length?.max(0)).ok()? as usize));
        let shape: Vec<usize> = shape.collect::<Option<_>>().ok_or_else(too_large)?;
        if shape.contains(&0) {
            return Ok(Self { strides: vec![0; shape.len()], shape, offset: 0, size: 0 });
        }
        let strides = layout.strides.iter().map(|stride| stride.eval(value));
        let strides: Vec<i64> = strides.collect::<Option<_>>().ok_or_else(too_large)?;
        let offset = variable.offset.as_ref().map_or(Some(0), |offset| offset.eval(value));
        let offset = offset.ok_or_else(too_large)?;
        let count = shape.iter().try_fold(1i32, |count, &length| count.checked_mul(length as i32));
        let reach = |pick: fn(i128, i128) -> i128| {
            let steps = shape.iter().zip(&strides).map(|(&n, &stride)| (n as i128 - 1) * i128::from(stride));
            i128::from(offset) + steps.map(|step| pick(step, 0)).sum::<i128>()
        };
        if reach(i128::min) < 0 {
            let message = format!("the strides and offset of `{name}` put some elements before its start");
            return Err(Diagnostic::error(variable.span, message));
        }
        let size = i128::from(layout.size.eval(value).ok_or_else(too_large)?).max(reach(i128::max) + 1);
        let size = count.and(i32::try_from(size).ok()).ok_or_else(too_large)? as usize;
        Ok(Self { shape, strides, offset, size })
    }

    /// Whether the elements lie as numpy's do.
    pub fn is_row_major(&self) -> bool {
        let mut axes = self.shape.iter().zip(&self.strides).rev();
        let packed =
            axes.try_fold(1, |size, (&length, &stride)| (stride == size).then(|| size * length as i64));
        self.offset == 0 && packed.is_some()
    }

    /// Whether two elements have one position.
    pub fn overlaps(&self) -> bool {
        let mut axes: Vec<(u64, usize)> =
            self.strides.iter().map(|it| it.unsigned_abs()).zip(self.shape.clone()).collect();
        axes.retain(|&(_, length)| length != 1);
        axes.sort_unstable();
        let nested = axes.iter().try_fold(1, |span, &(stride, length)| {
            (stride >= span).then(|| span + stride * (length as u64).saturating_sub(1))
        });
        nested.is_none() && {
            let mut is_taken = vec![false; self.size];
            self.positions().any(|position| std::mem::replace(&mut is_taken[position], true))
        }
    }

    /// The position in the buffer of each element, in row-major order.
    pub fn positions(&self) -> impl Iterator<Item = usize> + '_ {
        let (mut index, mut position) = (vec![0; self.shape.len()], self.offset);
        (0..self.shape.iter().product()).map(move |_: usize| {
            let current = position as usize;
            for axis in (0..index.len()).rev() {
                index[axis] += 1;
                position += self.strides[axis];
                if index[axis] < self.shape[axis] {
                    break;
                }
                position -= self.strides[axis] * index[axis] as i64;
                index[axis] = 0;
            }
            current
        })
    }
}

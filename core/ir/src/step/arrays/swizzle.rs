//! Swizzled layouts of local memory.

use base::{Diagnostic, Result};

use crate::kernel::{Kernel, Space, Swizzle};
use crate::step::{Call, Declared, Names, Spanned, Transform};

parameters! {
    pub struct SwizzleArray {
        kernel: Kernel,
        temporaries: Names,
        width: Spanned<i64> = 128.into(),
        /,
    }
}

impl Declared for SwizzleArray {
    const NAME: &str = "ls.swizzle";
    const HELP: &str = "Puts temporaries in local memory, and shuffles the 16-byte chunks within each `width` bytes \
        of them. If a row is that long, eight rows of a column then lie in different banks. Unlike padding, \
        this takes no room and keeps vectors aligned. `width` is 32, 64 or 128, or 0 to take the swizzle off. \
        Subscripts stay as they are.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i, j]: 0 <= i, j < n}", "b[j, i] = a[i, j]")
knl = lp.split_iname(knl, "i", 32, outer_tag="g.0", inner_tag="l.0")
knl = lp.split_iname(knl, "j", 32, outer_tag="g.1")
knl = lp.add_prefetch(knl, "a", "i_inner, j_inner", default_tag="l.auto")
knl = ls.swizzle(knl, "a_fetch", 128)"#;
}

impl Transform for SwizzleArray {
    fn transform(&self, mut kernel: Kernel, _: &mut Call) -> Result<Kernel> {
        let swizzle = match self.width.value {
            0 => None,
            bytes @ (32 | 64 | 128) => Some(Swizzle { bytes: bytes as u32 }),
            other => {
                let message = format!("a swizzle is 32, 64 or 128 bytes wide, not {other}");
                return Err(Diagnostic::error(self.width.span, message));
            }
        };
        for name in self.temporaries.temporaries(&kernel)? {
            let Some(variable) = kernel.variable_mut(&name) else { continue };
            if let Some(temporary) = variable.temporary_mut() {
                temporary.swizzle = swizzle;
                temporary.space = temporary.space.or(swizzle.map(|_| Space::Local));
            }
            variable
                .check_swizzle()
                .map_err(|error| Diagnostic::error(self.temporaries.span, &error.message))?;
        }
        Ok(kernel)
    }
}

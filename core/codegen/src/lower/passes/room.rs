//! Keeps a function's variables within the room that WGSL promises. Safari allows no more.

use std::cmp::Reverse;

use base::sorting::Sorting;
use base::{Cause, Diagnostic};
use ir::Target;
use ir::kernel::Space;

use crate::layout::Bulk;
use crate::program::{Allocation, Home, Routine, Stmt};

/// Moves private arrays out to the module, which has `most` bytes too. Gives a warning if that is not enough.
pub fn make_room(routine: &mut Routine, most: usize, target: Target) -> Option<Diagnostic> {
    let bytes = |temporary: &Allocation| temporary.bytes(target);
    let mut private: Vec<_> =
        routine.temporaries.iter_mut().filter(|it| it.space == Space::Private).collect();
    let mut in_function: usize =
        private.iter().filter(|it| it.home == Home::Function).map(|it| bytes(it)).sum();
    Stmt::walk(&routine.body, &mut |stmt| match stmt {
        Stmt::For { .. } => in_function += 4,
        Stmt::Declare { value, .. } => in_function += Bulk::of(&value.dtype, target).bytes,
        _ => {}
    });

    let mut arrays: Vec<_> = private.iter_mut().filter(|temporary| temporary.length.is_some()).collect();
    arrays.order_by_key(|array| Reverse(bytes(array)));
    let mut room = most;
    for array in arrays {
        if in_function > most && bytes(array) <= room {
            (in_function, room) = (in_function - bytes(array), room - bytes(array));
            array.home = Home::Module;
        }
    }

    let largest = private.iter().filter(|it| it.home != Home::Module).max_by_key(|it| bytes(it));
    let Allocation { name, span, .. } = largest.filter(|_| in_function > most)?;
    let message = format!(
        "with `{name}`, a function's variables take {in_function} bytes; WGSL promises only {most}, and Safari \
         refuses more"
    );
    let hint = "use smaller tiles, or put it in global memory with `lp.set_temporary_address_space`";
    Some(Diagnostic::warning(*span, message).because(Cause::Target).hint(hint))
}

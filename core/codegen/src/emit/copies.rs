//! CUDA's asynchronous copies, and its dynamic shared memory.

use base::Name;
use ir::kernel::Swizzle;
use ir::typed::{Place, Term};

use super::Emitter;
use crate::program::{Home, Routine};

const START: &str = r#"// Starts a copy from global to shared memory. A GPU before Ampere copies at once.
template <typename T> __device__ __forceinline__ void NAME(T &to, const T &from) {
#if __CUDA_ARCH__ >= 800
  const unsigned at = (unsigned)__cvta_generic_to_shared(&to);
  if (sizeof(T) == 16) asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" :: "r"(at), "l"(&from));
  else asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" :: "r"(at), "l"(&from), "n"(sizeof(T)));
#else
  to = from;
#endif
}"#;

const AWAIT: &str = r#"// Closes a batch of this thread's copies, and waits for all batches but the latest few.
template <int pending> __device__ __forceinline__ void NAME() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group; cp.async.wait_group %0;" :: "n"(pending) : "memory");
#endif
}"#;

impl Emitter<'_> {
    pub(super) fn start_copy(&mut self, place: &Place, value: &Term) {
        let (function, to, from) = (self.template("start_copy.", START), self.place(place), self.term(value));
        self.out.line(format!("{function}({to}, {from});"));
    }

    pub(super) fn await_copies(&mut self, pending: u32) {
        let function = self.template("await_copies.", AWAIT);
        self.out.line(format!("{function}<{pending}>();"));
    }

    /// The identifier of a function, which is defined when it is first asked for.
    pub(super) fn template(&mut self, name: &str, definition: &str) -> String {
        let identifier = self.names.variable(&Name::new(name)).to_string();
        if self.preamble.helper_names.insert(identifier.clone()) {
            self.preamble.helpers.push(definition.replace("NAME", &identifier));
        }
        identifier
    }

    /// Declares the temporaries that lie in the launch's pool.
    pub(super) fn pooled(&mut self, routine: &Routine) {
        if routine.pool_bytes(self.target) == 0 {
            return;
        }
        let pool = self.names.fresh("shared_pool", true);
        self.out.line(format!("extern __shared__ __align__({}) char {pool}[];", Swizzle::ALIGNMENT));
        for array in &routine.temporaries {
            if let Home::Pool(start) = array.home {
                let (element, name) = (self.stored_type(&array.dtype), self.names.variable(&array.name));
                self.out.line(format!("{element} *const {name} = ({element} *)({pool} + {start});"));
            }
        }
    }
}

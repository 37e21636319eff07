//! Random nests give the compiler's bits. `SEED` and `CASES` choose others, and more.

use std::fs;
use std::process::Command;

use base::random::Random;
use loopscope::backend::Backend;
use loopscope_core::host::{Array, Arrays, Request, Run, Scalar};
use loopscope_core::{Cause, Document, Language, STACK_BYTES, script_from};

use super::nests::{ARRAYS, PRELUDE, function};
use crate::{announce, bits, has};

const TYPES: [Scalar; ARRAYS.len()] = {
    use Scalar::*;
    [I8, U8, I16, U16, I32, U32, I64, U64, F32, F64, Bool]
};
const SCALARS: [(&str, Scalar); 5] =
    [("n", Scalar::I32), ("p", Scalar::I32), ("q", Scalar::I32), ("u", Scalar::U32), ("l", Scalar::I64)];

/// For each nest it writes the arguments, whether the call was free of undefined behaviour, and the arrays again.
const DRIVER: &str = "#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
static sigjmp_buf back;
static void trapped(int number) { siglongjmp(back, number); }
static uint64_t state;
static int64_t next(int is_large) {
  state = state * 6364136223846793005u + 1442695040888963407u;
  return is_large ? (int64_t)(state ^ state >> 29) : (int64_t)(state >> 40) % 41 - 20;
}
#define PUT(it) fwrite(&it, sizeof it, 1, stdout);
#define MAKE(type, name) type name[n]; for (int i = 0; i < n; i++) name[i] = \\
  (type)0.5 == 0.5 ? (type)(next(0) / 3.0) : (type)next(sizeof(type) < 4 || (type)-1 > 0 && i % 2);
#define SHOW(type, name) PUT(name)
static void try(uint64_t seed, void (*nest)(int, int, int, unsigned, long EACH(TYPE))) {
  state = seed;
  int n = 1 + seed % 6, p = next(seed % 4 == 0), q = next(seed % 8 == 0);
  unsigned u = next(1);
  long l = next(1) >> seed % 50 >> 14;
  EACH(MAKE) PUT(n) PUT(p) PUT(q) PUT(u) PUT(l) EACH(SHOW)
  if (sigsetjmp(back, 1)) putchar(0); else nest(n, p, q, u, l EACH(NAME)), putchar(1);
  EACH(SHOW)
}
int main(void) {
  signal(SIGILL, trapped), signal(SIGTRAP, trapped), signal(SIGFPE, trapped), signal(SIGABRT, trapped);
";

/// What the compiled nests leave.
fn compiled(nests: &[(u64, String)]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let [source, program] = ["all.c", "all"].map(|name| folder.path().join(name));
    let each = ARRAYS.map(|(ty, name)| format!("it({ty}, {name})")).join(" ");
    let mut text =
        format!("{PRELUDE}#define EACH(it) {each}\n#define TYPE(t, a) , t *\n#define NAME(t, a) , a\n");
    text.extend(nests.iter().map(|(_, nest)| nest.as_str()).chain([DRIVER]));
    text.extend(nests.iter().map(|(seed, _)| format!("try({seed}, kernel{seed});\n")));
    fs::write(&source, text + "}\n").unwrap();
    let flags = "-w -lm -fsigned-char -ffp-contract=off -frounding-math -fsanitize-undefined-trap-on-error \
        -fsanitize=signed-integer-overflow,float-cast-overflow,integer-divide-by-zero,shift";
    assert!(
        Command::new("cc")
            .arg(&source)
            .arg("-o")
            .arg(&program)
            .args(flags.split(' '))
            .status()
            .unwrap()
            .success()
    );
    Command::new(program).output().unwrap().stdout
}

fn take(bytes: &mut &[u8], scalar: Scalar, shape: Vec<usize>) -> Array {
    let own = bytes.split_off(..scalar.bytes() * shape.iter().product::<usize>()).unwrap();
    Array { dtype: scalar.into(), shape, bytes: own.to_vec() }
}

fn arrays(bytes: &mut &[u8], n: usize) -> Arrays {
    ARRAYS
        .iter()
        .zip(TYPES)
        .map(|((_, name), scalar)| ((*name).to_owned(), take(bytes, scalar, vec![n])))
        .collect()
}

/// `Ok(false)` if the nest is past a limit.
fn agrees(nest: &str, mut inputs: Arrays, want: &Arrays) -> Result<bool, String> {
    let script = match script_from(Language::C, &format!("{PRELUDE}{nest}")) {
        Err(error) if error.cause == Cause::Limit => return Ok(false),
        script => script.map_err(|error| format!("{} at {:?}", error.message, error.span))?,
    };
    let run = Run::new(&Document::new(&script), None, &Request::default(), inputs.clone());
    inputs
        .extend(run.and_then(|run| run.interpret()).map_err(|error| format!("{}\n{script}", error.message))?);
    match want.iter().find(|(name, array)| bits(array) != bits(&inputs[*name])) {
        Some((name, array)) => {
            Err(format!("{name} is {:x?}, not {:x?}\n{script}", bits(&inputs[name]), bits(array)))
        }
        None => Ok(true),
    }
}

#[test]
fn random_nests_give_the_compilers_bits() {
    if !has(Backend::C) {
        return;
    }
    let nests: Vec<(u64, String)> = Random::cases(100).map(|mut it| (it.seed, function(&mut it))).collect();
    let (count, output) = (nests.len(), compiled(&nests));
    let compare = move || {
        let (mut bytes, mut agreed, mut faults) = (&output[..], 0, Vec::new());
        for (seed, nest) in &nests {
            let mut inputs =
                Arrays::from(SCALARS.map(|(name, it)| (name.to_owned(), take(&mut bytes, it, Vec::new()))));
            let n = inputs["n"].as_integer().unwrap() as usize;
            inputs.extend(arrays(&mut bytes, n));
            let (is_defined, want) = (*bytes.split_off_first().unwrap() == 1, arrays(&mut bytes, n));
            match if is_defined { agrees(nest, inputs, &want) } else { Ok(false) } {
                Ok(is_compared) => agreed += usize::from(is_compared),
                Err(fault) => faults.push(format!("seed {seed}: {fault}\n{nest}")),
            }
        }
        (agreed, faults)
    };
    let (agreed, faults) =
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn(compare).unwrap().join().unwrap();
    announce(&format!("{agreed} of {count} random nests of C were defined and agreed"));
    assert!(faults.is_empty(), "{} differ:\n{}", faults.len(), faults.join("\n"));
    assert!(count < 20 || agreed > count / 2);
}

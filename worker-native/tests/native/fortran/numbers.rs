//! An imported routine computes what gfortran makes of it, bit for bit.

use std::fs;
use std::process::Command;

use base::random::Random;
use loopscope_core::host::{Array, Arrays, Dtype, Request, Run, Scalar};
use loopscope_core::{Document, Import, Language};

use super::random::routine;
use crate::{repository, skip};

/// The arguments of every routine that is compared, after `n`.
fn inputs(n: usize) -> [(&'static str, Array); 3] {
    let array = |scalar: Scalar, element: &dyn Fn(i64) -> u64| {
        Array::from_scalars(Dtype::from(scalar), vec![n, n], (0..(n * n) as i64).map(element))
    };
    [
        ("k", array(Scalar::I32, &|at| ((at * 7 + 3) % 19 - 9) as u64)),
        ("x", array(Scalar::F64, &|at| (((at * 11 + 5) % 23 - 11) as f64 / 5.3 + 0.01).to_bits())),
        ("y", array(Scalar::F32, &|at| (((at * 13 + 2) % 29 - 14) as f32 / 7.1 + 0.01).to_bits().into())),
    ]
}

/// For each size and then each routine, the bytes of its three arrays. `None` if there is no gfortran.
fn compiled(file: &str, source: &str, names: &[String], sizes: &[usize]) -> Option<Vec<u8>> {
    let folder = tempfile::tempdir().unwrap();
    let call = |name| {
        format!(
            "k = k0; x = x0; y = y0\ncall {name}(n, k, x, y)\nwrite (2) transpose(k), transpose(x), transpose(y)\n"
        )
    };
    let main = format!(
        "open (1, file='in', access='stream'); open (2, file='out', access='stream')
         do i = 1, {}; read (1) n; call each(n); end do
         end
         subroutine each(n)
         integer, dimension(n,n) :: k, k0; real(8), dimension(n,n) :: x, x0; real, dimension(n,n) :: y, y0
         read (1) k, x, y
         k0 = transpose(k); x0 = transpose(x); y0 = transpose(y)
         {}end\n",
        sizes.len(),
        names.iter().map(call).collect::<String>()
    );
    let data = |n: &usize| {
        (*n as i32).to_ne_bytes().into_iter().chain(inputs(*n).into_iter().flat_map(|(_, it)| it.bytes))
    };
    let data: Vec<u8> = sizes.iter().flat_map(data).collect();
    for (name, bytes) in [(file, source.as_bytes()), ("main.f90", main.as_bytes()), ("in", &data)] {
        fs::write(folder.path().join(name), bytes).unwrap();
    }
    let flags = ["-w", "-ffp-contract=off", "-ffree-line-length-none", "-o", "all"];
    let built = Command::new("gfortran").current_dir(&folder).args([file, "main.f90"]).args(flags).output();
    let built = built.inspect_err(|_| skip("Fortran's numbers, since there is no gfortran")).ok()?;
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    assert!(Command::new(folder.path().join("all")).current_dir(&folder).status().unwrap().success());
    Some(fs::read(folder.path().join("out")).unwrap())
}

/// The two zeros are one, since Fortran leaves open which of them `max` gives.
fn elements(bytes: &[u8], name: &str) -> Vec<u64> {
    let (width, sign) = if name == "x" { (8, 1 << 63) } else { (4, 1 << 31) };
    let bits = bytes.chunks(width).map(|it| it.iter().rev().fold(0, |all, byte| all << 8 | u64::from(*byte)));
    bits.map(|bits| if bits == sign && name != "k" { 0 } else { bits }).collect()
}

/// `routines` has each name with a source that holds it. Together, as `source`, they are compiled as `file`.
fn compare(file: &str, source: &str, routines: &[(String, &str)], sizes: &[usize]) {
    let names: Vec<String> = routines.iter().map(|(name, _)| name.clone()).collect();
    let Some(all) = compiled(file, source, &names, sizes) else { return };
    let document = |(name, source): &(String, &str)| {
        let import = Import { function: Some(name.clone()), ..Language::Fortran.into() };
        Document::new(import.script(source).as_str())
    };
    let (documents, mut rest, mut faults) =
        (routines.iter().map(document).collect::<Vec<_>>(), &all[..], Vec::new());
    for (n, (name, document)) in
        sizes.iter().flat_map(|n| names.iter().zip(&documents).map(move |it| (*n, it)))
    {
        let given = Arrays::from(inputs(n).map(|(name, array)| (name.to_owned(), array)));
        let outputs = Run::new(document, None, &Request::default(), given).and_then(|run| run.interpret());
        faults.extend(outputs.as_ref().err().map(|error| format!("{name} with n = {n}: {error:?}")));
        for (array, input) in inputs(n) {
            let want = elements(rest.split_off(..input.bytes.len()).unwrap(), array);
            let got = outputs.as_ref().map(|it| elements(&it.get(array).unwrap_or(&input).bytes, array));
            faults.extend(
                got.is_ok_and(|got| got != want).then(|| format!("{name} with n = {n}: `{array}` differs")),
            );
        }
    }
    let shown = if let [(_, only)] = routines { only } else { "" };
    assert!(faults.is_empty() && rest.is_empty() && !all.is_empty(), "{}\n{shown}", faults.join("\n"));
}

#[test]
fn routines_agree_with_gfortran() {
    for file in ["routines.f90", "fixed.f"] {
        let source = fs::read_to_string(repository().join("tests/import").join(file)).unwrap();
        let lower = source.to_lowercase();
        let names =
            lower.lines().filter_map(|line| line.trim().strip_prefix("subroutine t_")?.split('(').next());
        let routines: Vec<_> = names.map(|name| (format!("t_{name}"), source.as_str())).collect();
        compare(file, &source, &routines, &[1, 2, 7]);
    }
}

/// With `CASES=1`, a failure shows its routine.
#[test]
fn random_fortran_agrees_with_gfortran() {
    let sources: Vec<(String, String)> =
        Random::cases(30).map(|random| (format!("r{}", random.seed), routine(random))).collect();
    let routines: Vec<_> = sources.iter().map(|(name, source)| (name.clone(), source.as_str())).collect();
    compare(
        "random.f90",
        &routines.iter().map(|(_, source)| *source).collect::<String>(),
        &routines,
        &[1, 5],
    );
}

//! Deeply tiled nests, and flat subscripts.

use check::Verdict::{Changes, Preserves, Unknown};

use super::judged;
use crate::{Document, Target};

/// A Jacobi stencil over `axes`, skewed by time and then tiled with each of the sizes.
fn time_tiled(axes: &str, sizes: &str) -> String {
    format!(
        "axes = list('{axes}')
def at(half, axis, by):
    return f'u[{{half}} % 2, ' + ', '.join([v + by if v == axis else v for v in axes]) + ']'
names = ', '.join(axes)
terms = ' + '.join([at('t', v, by) for v in axes for by in ['-1', '+1']])
knl = lp.make_kernel('{{[t, ' + names + ']: 0 <= t < m and 1 <= ' + names + ' < n - 1}}', at('(t + 1)', '', '') + ' = ' + terms)
for v in axes:
    knl = lp.affine_map_inames(knl, v, 's' + v, f's{{v}} = {{v}} + t')
inner, order = ['t'] + ['s' + v for v in axes], []
for size in [{sizes}]:
    for v in inner:
        knl = lp.split_iname(knl, v, size)
    order = order + [v + '_outer' for v in inner]
    inner = [v + '_inner' for v in inner]
knl = lp.prioritize_loops(knl, order + inner)
"
    )
}

const WAVEFRONT: &str =
    "knl = lp.affine_map_inames(knl, 't_outer', 'wave', 'wave = t_outer + sx_outer + sy_outer')
knl = lp.prioritize_loops(knl, ['wave'] + order[1:] + inner)
";
const BARRIER: &str = "knl = lp.add_barrier(knl, 'id:insn', within_inames=frozenset({'wave'}))\n";
const GROUPS: &str = "knl = lp.tag_inames(knl, 'sx_outer:g.0, sy_outer:g.1')\n";

#[test]
fn deep_tilings_are_proved_with_work_to_spare() {
    let wavefront = [&time_tiled("xy", "64, 8"), WAVEFRONT, BARRIER, GROUPS].concat();
    for source in [time_tiled("xyz", "50, 7"), time_tiled("xy", "128, 16, 4"), wavefront] {
        let document = Document::new(&source);
        let last = document.last_step().unwrap();
        for version in (1..=last).map(|step| document.version(step).unwrap()) {
            assert_eq!(version.judgement().verdict, Preserves, "step {} of {source}", version.number);
            assert!(version.work() < 5_000_000, "{} in step {} of {source}", version.work(), version.number);
        }
        assert!(document.generate(last, Target::OpenCl).is_ok(), "{source}");
    }
}

#[test]
fn a_wavefront_of_tiles_needs_its_barrier() {
    for (barrier, verdict) in [(BARRIER, Preserves), ("", Changes)] {
        let source = [&time_tiled("xy", "2"), WAVEFRONT, barrier, GROUPS].concat();
        assert_eq!(judged(&source).steps.last().unwrap().verdict, verdict, "{source}");
    }
}

fn flat(domain: &str, statement: &str, shape: &str, assumed: &str) -> String {
    format!(
        "knl = lp.make_kernel('{{[i, j, k]: {domain}}}', '{statement}', \
         [lp.GlobalArg('a', np.float32, shape='{shape}'), ...], assumptions='{assumed}')\n"
    )
}

const ROWS: &str = "1 <= i < n and 0 <= j < m and 0 <= k < p";
const PARALLEL: &str = "knl = lp.tag_inames(knl, 'j:g.0')";
const SWAP: &str = "knl = lp.prioritize_loops(knl, 'j, i')";

#[test]
fn flat_subscripts_are_judged_exactly() {
    let skewed = "knl = lp.affine_map_inames(knl, 'j', 'q', 'q = i + j')\nknl = lp.split_iname(knl, 'i', 2)\n\
                  knl = lp.split_iname(knl, 'q', 3)\nknl = lp.prioritize_loops(knl, 'i_outer, q_outer, i_inner, q_inner')";
    let inside = "1 <= i < n and 0 <= j < m - 1 and 0 <= k < p";
    let cases = [
        (ROWS, "a[i*m + j] = a[(i - 1)*m + j] + 1", "n*m", "", PARALLEL, Preserves),
        (ROWS, "a[i*m + j] = a[i*m + j - 1] + 1", "n*m", "", PARALLEL, Changes),
        (ROWS, "a[i*m + j] = a[i*m + j - 1] + 1", "n*m", "", SWAP, Changes),
        (ROWS, "a[i*m + j] = a[j] + 1", "n*m", "", PARALLEL, Preserves),
        (ROWS, "a[i*m + j] = a[i*m + m] + 1", "n*m + 1", "", SWAP, Changes),
        (ROWS, "a[(i*m + j)*p + k] = a[(i - 1)*m*p + j*p + k] + 1", "n*m*p", "", PARALLEL, Preserves),
        (ROWS, "a[i*(m + 2) + j + 1] = a[(i - 1)*(m + 2) + j] + 1", "n*(m + 2)", "", SWAP, Preserves),
        (ROWS, "a[i*lda + j] = a[(i - 1)*lda + j] + 1", "n*lda", "m <= lda", PARALLEL, Preserves),
        (ROWS, "a[i*lda + j] = a[(i - 1)*lda + j] + 1", "n*lda", "lda >= m - 1", PARALLEL, Changes),
        (ROWS, "<int32> at = i*m + j; a[at] = a[at - m] + 1", "n*m", "", PARALLEL, Preserves),
        (
            ROWS,
            "a[i*m + j] = a[(i - 1)*m + j] + 1",
            "n*m",
            "",
            "knl = lp.fix_parameters(knl, m=3)",
            Preserves,
        ),
        (inside, "a[i*m + j] = a[(i - 1)*m + j + 1] + 1", "n*m", "", SWAP, Changes),
        (inside, "a[j + m*i] = a[(i - 1)*m + j + 1] + 1", "n*m", "", skewed, Preserves),
        (inside, "a[i*i*m + j] = a[i*i*m + j] + 1", "n*n*m", "", PARALLEL, Unknown),
    ];
    for (domain, statement, shape, assumed, steps, verdict) in cases {
        let source = flat(domain, &statement.replace("; ", "\\n"), shape, assumed) + steps;
        let report = judged(&source);
        assert_eq!(report.steps.last().unwrap().verdict, verdict, "{source}\n{report:#?}");
        if verdict == Preserves {
            assert!(
                report.diagnostics.iter().all(|it| !it.message.contains("bounds")),
                "{source}\n{report:#?}"
            );
        }
    }
}

#[test]
fn a_flat_subscript_that_leaves_its_array_is_told_as_one_number() {
    let report = Document::new(&flat(ROWS, "a[i*m + j] = a[i*m + j + 1]", "n*m", "m >= 3")).check();
    let error = report.diagnostics.iter().find(|it| it.is_error()).unwrap();
    assert!(
        error.message.ends_with("iteration (i=1, j=2) reads a[6], but `a` has shape (6)"),
        "{}",
        error.message
    );
}

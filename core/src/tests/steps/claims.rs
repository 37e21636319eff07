//! `ls.define` and `ls.same_as` as steps: their parents, their types and what takes them.

use ir::kernel::{Dtype, Scalar};
use ir::step::Intent;

use super::making::says;
use crate::Document;

const PAIR: &str = "other = lp.make_kernel('{[i]: 0 <= i < n}', ['<> t = i', 'y[i] = x[i] + t'],
    [lp.GlobalArg('x', np.float64, shape='n'), ...])
other = lp.split_iname(other, 'i', 4)
knl = lp.make_kernel('{[k]: 0 <= k < n}', ['<> t = x[k]', 'y[k] = t + k'])
knl = ls.define(knl)
knl = ls.same_as(knl, other)
";

#[test]
fn both_return_their_kernel_with_no_warning() {
    let document = Document::new(PAIR);
    assert_eq!(document.diagnostics(), []);
    let [_, _, made, defined, compared] = &document.script.steps[..] else { panic!("not five steps") };
    assert_eq!((defined.intent, &defined.parents[..]), (Intent::Accepts, &[2][..]));
    assert_eq!((compared.intent, &compared.parents[..]), (Intent::Equals, &[3, 1][..]));
    assert!(made.kernel == defined.kernel && made.kernel == compared.kernel);
    assert_eq!(document.export_for_loopy(4), document.export_for_loopy(2));
}

#[test]
fn compared_kernels_share_the_types_of_arguments_only() {
    let document = Document::new(PAIR);
    let dtype = |step, name: &str| {
        document.scheduled(step).unwrap().kernel.variable(&name.into()).unwrap().dtype.clone().unwrap()
    };
    let double = Dtype::from(Scalar::F64);
    assert_eq!([dtype(0, "t"), dtype(1, "t")], [Dtype::I32, Dtype::I32]);
    assert_eq!([dtype(2, "x"), dtype(4, "t")], [double.clone(), double]);
}

#[test]
fn a_callee_is_not_compared() {
    let script = "f = lp.make_function('{:}', 'y = 2*x', name='f')
knl = lp.merge([lp.make_kernel('{[i]: 0 <= i < n}', 'b[i] = f(a[i])'), f])
knl = ls.same_as(knl['f'], f)";
    says(script, "only whole kernels", "knl['f']");
}

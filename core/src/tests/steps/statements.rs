use super::making::{listed, made, says};

const CHAIN: &str = "knl = lp.make_kernel('{[i]: 0 <= i < n}',
    ['a[i] = 1 {id=one}', 'a[i] = 2 {id=two, dep=one}', 'b[i] = 3 {id=three, dep=two}'])\nknl = lp.";

#[test]
fn dependencies_pass_over_a_removed_statement() {
    assert_eq!(
        listed(&made(&format!("{CHAIN}remove_instructions(knl, {{'two'}})"))),
        ["one(i) a[i] = 1 <>", "three(i) b[i] = 3 <one>"]
    );
}

#[test]
fn a_barrier_runs_in_the_shared_loops() {
    let kernel = made(&format!("{CHAIN}add_barrier(knl, 'id:one', 'id:two', synchronization_kind='local')"));
    assert_eq!(listed(&kernel)[1..3], ["l_barrier(i) ... lbarrier <one>", "two(i) a[i] = 2 <one,l_barrier>"]);
}

#[test]
fn nosync_and_new_ids_reach_both_statements() {
    let kernel = made(&format!(
        "{CHAIN}add_nosync(knl, 'any', 'one', 'two', bidirectional=True)\nknl = lp.replace_instruction_ids(knl, {{'one': ['uno']}})"
    ));
    assert_eq!(
        kernel.statements.iter().map(|it| it.no_sync_with.join(",")).collect::<Vec<_>>(),
        ["two", "uno", ""]
    );
    assert_eq!(listed(&kernel)[1], "two(i) a[i] = 2 <uno>");
}

#[test]
fn integer_arithmetic_is_simplified() {
    let kernel = made(
        "knl = lp.make_kernel('{[i, j]: 0 <= i < n and 0 <= j < 4}', 'b[i, j] = (2*8 + 1)*a[(4*i + j)//4, (4*i + j)%4] + 65536*65536')
knl = lp.fold_constants(lp.simplify_indices(knl))",
    );
    assert_eq!(listed(&kernel), ["insn(i,j) b[i, j] = 17*a[i, j] + 65536*65536 <>"]);
}

#[test]
fn only_factors_that_stay_fixed_are_collected() {
    let kernel = made(
        "knl = lp.make_kernel('{[i, j, k]: 0 <= i, j, k < n}',
    ['<> t[i] = 0', 't[i] = t[i] + w[i]*x[j]*c + x[j]*w[i]', 'y[k] = t[k]'], seq_dependencies=True)
knl = lp.collect_common_factors_on_increment(knl, 't')",
    );
    assert_eq!(
        listed(&kernel)[1..],
        ["insn_0(i,j) t[i] = t[i] + x[j]*c + x[j] <insn>", "insn_1(k) y[k] = w[k]*t[k] <insn_0>"]
    );
}

#[test]
fn integers_that_a_float_factor_leaves_are_still_multiplied_as_floats() {
    let kernel = made(
        "knl = lp.make_kernel('{[j]: 0 <= j < n}', ['<> t = 0', 't = t + w*j*j', 'y[0] = t'], seq_dependencies=True)
knl = lp.collect_common_factors_on_increment(knl, 't')",
    );
    assert_eq!(listed(&kernel)[1], "insn_0(j) t = t + float32(j)*j <insn>");
}

#[test]
fn wrong_arguments_are_refused() {
    for (call, words, place) in [
        ("add_dependency(knl, 'id:one', 'id:three')", "form a cycle", "lp.add_dependency"),
        ("add_dependency(knl, 'id:on', 'id:two')", "matches no statement", "id:on'"),
        ("tag_instructions(knl, 't', 'write:a')", "did you mean `writes`", "write:a"),
        ("add_nosync(knl, 'all', 'one', 'two')", "no scope", "all"),
        ("add_nosync(knl, 'local', 'two', 'one')", "has no effect", "lp.add_nosync"),
        ("add_barrier(knl, 'one', 'two', synchronization_kind='warp')", "kind of barrier", "'warp'"),
        ("replace_instruction_ids(knl, {'one': ['two']})", "2 statements would have", "{'one'"),
        ("remove_predicates_from_insn(knl, ['i > 0'], 'one')", "under this condition", "'i > 0'"),
        ("collect_common_factors_on_increment(knl, 'a')", "no temporary", "a')"),
    ] {
        says(&format!("{CHAIN}{call}"), words, place);
    }
}

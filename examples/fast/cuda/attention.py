# Attention on Hopper
# Two products on tensor cores, with an online softmax between them.
# A warp takes 16 queries, and goes through the keys in blocks. Scores and weights never leave its registers.
queries, keys, buffers, unit = 128, 128, 2, "wgmma"

# The scores are scaled by log2(e)/sqrt(64), so that exp2 serves.
knl = lp.make_kernel(
    "{[h, i, k, e, d]: 0 <= h < heads and 0 <= i, k < n and 0 <= e, d < 64}",
    """
    score(p) := 0.18033688f*sum(e, q[h, i, e]*key[h, p, e])
    <float32> top = max(k, score(k))
    <float32> total = sum(k, exp2(score(k) - top))
    o[h, i, d] = sum(k, float16(exp2(score(k) - top))*v[h, k, d])/total
    """,
    [lp.GlobalArg("q, key, v, o", np.float16, shape="heads, n, 64"), ...],
    assumptions="n >= 256 and n mod 128 = 0",
    name="attention")
knl = lp.split_iname(knl, "k", keys, inner_iname="k")
knl = ls.online_softmax(knl, "k_outer")

# Each score and each weight is computed once. The second product runs over a block's keys as `m`.
knl = lp.duplicate_inames(knl, "k", "id:o_running", new_inames="m")
knl = lp.extract_subst(knl, "weight", "float16(exp2(score(p) - top_shift))", "p")
knl = lp.precompute(knl, "weight", "m", precompute_inames="k", precompute_outer_inames="h, i, k_outer",
                    temporary_name="weights", default_tag=None)
knl = lp.precompute(knl, "score", "k", precompute_inames="p", precompute_outer_inames="h, i, k_outer",
                    temporary_name="scores", default_tag=None)
knl = lp.rename_iname(knl, "p", "k", existing_ok=True)
knl = lp.unprivatize_temporaries_with_inames(knl, "k", "scores")

knl = lp.tag_inames(knl, "h:g.1")
knl = lp.split_iname(knl, "i", queries, outer_tag="g.0")
knl = lp.privatize_temporaries_with_inames(knl, "i_inner", "weights")
knl = lp.tag_array_axes(knl, "weights", "N0, N1")
knl = lp.split_iname(knl, "i_inner", 16, outer_iname="warp", inner_iname="i")
knl = ls.use_matrix_unit(knl, "i", "k, d", "e, m", unit)
knl = lp.tag_inames(knl, "warp:l.2")

# The queries, keys and values go through local memory, and every work-item fetches vectors of 8.
for name, swept, outer in [("q", "warp, i_block, i_lane, e_block, e_unit", "h, i_outer"),
                           ("key", "k_block, k_lane, k_pair, e_block, e_unit", "h, i_outer, k_outer"),
                           ("v", "m_block, m_unit, d_block, d_lane, d_pair", "h, i_outer, k_outer")]:
    knl = lp.add_prefetch(knl, name, swept, dim_arg_names=f"{name}_head, {name}_row, {name}_col",
                          fetch_outer_inames=outer, default_tag=None, temporary_address_space="local")
    knl = lp.split_iname(knl, f"{name}_col", 8, inner_tag="vec")
    knl = lp.join_inames(knl, f"{name}_row, {name}_col_outer", f"{name}_0")
    for axis, items in enumerate([4, 8, queries//16]):
        knl = lp.split_iname(knl, f"{name}_{axis}", items, outer_iname=f"{name}_{axis + 1}", inner_tag=f"l.{axis}")
    knl = lp.tag_inames(knl, f"{name}_3:ilp")
knl = ls.swizzle(knl, "q_fetch, key_fetch, v_fetch", 128)
knl = ls.pipeline(knl, "key_fetch, v_fetch", "k_outer", buffers=buffers)

# A row of scores lies in four lanes, and no weight leaves its warp.
knl = ls.use_subgroups(knl)
knl = ls.use_subgroups(knl, "weights")

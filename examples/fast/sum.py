# Sum
# Two launches, at the speed of memory.
# Each work-item adds 64 values, neighbours reading neighbours; shuffles combine a warp's,
# and a tree in local memory a group's; a second launch combines the groups'.
knl = lp.make_kernel(
    ["{[block]: 0 <= 16384*block < n}",
     "{[i]: 0 <= i < 16384 and 16384*block + i < n}",
     "{[part]: 0 <= 16384*part < n}"],
    """
    <> partial[block] = sum(i, x[16384*block + i])
    ... gbarrier
    total = sum(part, partial[part])
    """,
    [lp.GlobalArg("x", np.float32, shape="n"), lp.GlobalArg("total", np.float32, shape=()), ...],
    assumptions="n >= 1", seq_dependencies=True, name="sum_all")
knl = lp.split_iname(knl, "block", 1, outer_tag="g.0", slabs=(0, 1))
knl = lp.split_iname(knl, "i", 256, outer_tag="unr_hint")
knl = lp.split_iname(knl, "part", 256, outer_tag="unr_hint.32")
for iname in "i_inner", "part_inner":
    knl = lp.split_iname(knl, iname, 32, outer_tag="l.1", inner_tag="l.0")
    knl = lp.split_reduction_outward(knl, f"{iname}_outer")
knl = ls.use_subgroups(knl)
knl = lp.set_temporary_address_space(knl, "partial", "global")

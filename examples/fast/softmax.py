# Softmax
# A row in registers, at the speed of a copy.
# A work-group loads its row once, 16 bytes at a time, and keeps it through the three
# passes: the maximum, the sum and the quotients.
width, items = 4096, 256

knl = lp.make_kernel(
    f"{{[i, j]: 0 <= i < n and 0 <= j < {width}}}",
    """
    <> top = max(j, x[i, j])
    <> scale = 1/sum(j, exp(x[i, j] - top))
    y[i, j] = exp(x[i, j] - top)*scale  {id=store}
    """,
    [lp.GlobalArg("x, y", np.float32, shape=("n", width)), ...],
    name="softmax")
knl = lp.extract_subst(knl, "row", "x[i, j]")

# Neighbouring work-items take neighbouring vectors of 4, and both reductions become trees.
knl = lp.tag_inames(knl, "i:g.0")
knl = lp.split_iname(knl, "j", 4, outer_iname="vector", inner_iname="lane", inner_tag="unr")
knl = lp.split_iname(knl, "vector", items, outer_iname="part", outer_tag="unr",
                     inner_iname="item", inner_tag="l.0")

# Each work-item keeps its 16 values in registers.
knl = lp.precompute(knl, "row", "part, lane", precompute_inames="load_part, load_lane",
                    precompute_outer_inames="i, item", temporary_address_space="private")
knl = lp.duplicate_inames(knl, "lane", "id:store", new_inames="store_lane", tags={"lane": "vec"})
knl = lp.tag_inames(knl, "load_part:unr, load_lane:vec")

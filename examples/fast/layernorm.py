# Layer normalisation
# Three passes over a row, and one load.
# A work-group keeps its row in registers, so the variance can be taken about the mean,
# which is more accurate than a sum of squares and costs no more traffic.
width, items = 4096, 256

knl = lp.make_kernel(
    f"{{[i, j]: 0 <= i < n and 0 <= j < {width}}}",
    f"""
    <> mean = sum(j, x[i, j])/{width}
    <> scale = rsqrt(sum(j, (x[i, j] - mean)**2)/{width} + 1e-5f)
    y[i, j] = (x[i, j] - mean)*scale*gain[j] + bias[j]  {{id=store}}
    """,
    [lp.GlobalArg("x, y", np.float32, shape=("n", width)),
     lp.GlobalArg("gain, bias", np.float32, shape=(width,)), ...],
    name="layernorm")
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

# Right
knl = lp.split_iname(knl, "j", 8, inner_tag="vec")
knl = lp.split_iname(knl, "i", 4, inner_tag="ilp")
knl = lp.prioritize_loops(knl, "j_outer, i_outer, k")
knl = lp.add_prefetch(knl, "b", ["k", "j_inner"])

# Wrong: There are 8
knl = lp.split_iname(knl, "j", 8, inner_tag="vec")
knl = lp.split_iname(knl, "i", 4, inner_tag="unr")

# Right
knl = lp.split_iname(knl, "j", 8, inner_tag="vec", outer_iname="panel", inner_iname="lane")
knl = lp.split_iname(knl, "i", 4, inner_tag="ilp", outer_iname="block", inner_iname="row")
knl = lp.prioritize_loops(knl, "panel, block, k")
knl = lp.add_prefetch(knl, "b", "k, lane", temporary_name="packed")
# Your steps end here

# Right
# The lanes of a vector are copied together, swept or not, so this packs the same strip.
knl = lp.split_iname(knl, "j", 8, inner_tag="vec")
knl = lp.split_iname(knl, "i", 4, inner_tag="ilp")
knl = lp.prioritize_loops(knl, "j_outer, i_outer, k")
knl = lp.add_prefetch(knl, "b", ["k"])

# Wrong: Each load from `b` serves 4
knl = lp.split_iname(knl, "j", 8, inner_tag="vec")
knl = lp.split_iname(knl, "i", 4, inner_tag="ilp")
knl = lp.prioritize_loops(knl, "j_outer, i_outer, k")
knl = lp.add_prefetch(knl, "b", [])

# Wrong: Each load from `b` serves 4
knl = lp.split_iname(knl, "j", 8, inner_tag="vec")
knl = lp.split_iname(knl, "i", 4, inner_tag="ilp")
knl = lp.prioritize_loops(knl, "j_outer, i_outer, k")
knl = lp.add_prefetch(knl, "b", ["j_inner"])

# Wrong: jump after 8 elements
knl = lp.split_iname(knl, "j", 8, inner_tag="vec")
knl = lp.split_iname(knl, "i", 4, inner_tag="ilp")
knl = lp.prioritize_loops(knl, "j_outer, i_outer, k")
knl = lp.add_prefetch(knl, "b", ["k", "j_inner", "j_outer"])

# Wrong: Each load from `b` serves 4
knl = lp.split_iname(knl, "j", 8, inner_tag="vec")
knl = lp.split_iname(knl, "i", 4, inner_tag="ilp")
knl = lp.prioritize_loops(knl, "i_outer, j_outer, k")
knl = lp.add_prefetch(knl, "b", ["k", "j_inner"])

# Wrong: `i_inner` touch the same element of `b_fetch`
knl = lp.split_iname(knl, "i", 8, inner_tag="vec")
knl = lp.split_iname(knl, "j", 4, inner_tag="ilp")
knl = lp.prioritize_loops(knl, "j_outer, i_outer, k")
knl = lp.add_prefetch(knl, "b", ["k", "j_inner"])

# Wrong: loaded anew for each use
knl = lp.split_iname(knl, "j", 32)
knl = lp.split_iname(knl, "j_inner", 8, outer_tag="ilp", inner_tag="vec")
knl = lp.prioritize_loops(knl, "j_outer, i, k")
knl = lp.add_prefetch(knl, "b", "k, j_inner_outer, j_inner_inner")

# Clicks
# j: Vectorise by 8; size 8
# i: Unroll and jam by 4
# i_outer: Interchange with `j_outer`
# b: Pack `k, j_inner`, for all of `i_outer`

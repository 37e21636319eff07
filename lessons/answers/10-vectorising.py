# Right
knl = lp.split_iname(knl, "col", 4, inner_tag="vec")

# Wrong: Consecutive iterations of `row_inner`
knl = lp.split_iname(knl, "row", 4, inner_tag="vec")

# Wrong: changes the result
knl = lp.split_iname(knl, "t", 4, inner_tag="vec")

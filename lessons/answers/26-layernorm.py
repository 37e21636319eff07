# Right
knl = lp.rename_iname(knl, "i2", "i", existing_ok=True)
knl = lp.rename_iname(knl, "i3", "i", existing_ok=True)
knl = lp.unprivatize_temporaries_with_inames(knl, "i")
knl = lp.tag_inames(knl, "i:g.0")
knl = lp.split_iname(knl, "j", 64, inner_tag="l.0")
knl = lp.add_prefetch(knl, "x", "j_outer, j_inner", default_tag="l.auto")

# Wrong: It is loaded 3 times
knl = lp.rename_iname(knl, "i2", "i", existing_ok=True)
knl = lp.rename_iname(knl, "i3", "i", existing_ok=True)
knl = lp.unprivatize_temporaries_with_inames(knl, "i")
knl = lp.tag_inames(knl, "i:g.0")
knl = lp.split_iname(knl, "j", 64, inner_tag="l.0")

# Wrong: There are 3
knl = lp.add_prefetch(knl, "x", "j", within="id:third", default_tag=None)

# Wrong: It has only one
knl = lp.rename_iname(knl, "i2", "i", existing_ok=True)
knl = lp.rename_iname(knl, "i3", "i", existing_ok=True)
knl = lp.unprivatize_temporaries_with_inames(knl, "i")
knl = lp.tag_inames(knl, "i:g.0")
knl = lp.add_prefetch(knl, "x", "j", default_tag=None, temporary_address_space="local")

# Right
knl = lp.rename_iname(knl, "i2", "i", existing_ok=True)
knl = lp.rename_iname(knl, "i3", "i", existing_ok=True)
knl = lp.unprivatize_temporaries_with_inames(knl, "i")
knl = lp.tag_inames(knl, "i:g.0")
knl = lp.extract_subst(knl, "row", "x[i, j]")
knl = lp.split_iname(knl, "j", 64, outer_tag="unr", inner_tag="l.0")
knl = lp.precompute(knl, "row", "j_outer", precompute_outer_inames="i, j_inner", temporary_address_space="private")

# Clicks
knl = lp.rename_iname(knl, "i2", "i", existing_ok=True)
knl = lp.rename_iname(knl, "i3", "i", existing_ok=True)
knl = lp.unprivatize_temporaries_with_inames(knl, "i")
knl = lp.split_iname(knl, "j", 64, inner_tag="l.0")
# i: Parallelise over work-groups
# x: Stage in local memory over `j_outer, j_inner`

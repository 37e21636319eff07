# Right
knl = lp.affine_map_inames(knl, "j", "late", "late = j + 1")
knl = lp.rename_iname(knl, "late", "i", existing_ok=True)

# Wrong: changes the result
knl = lp.rename_iname(knl, "j", "i", existing_ok=True)

# Wrong: There are 2
knl = lp.affine_map_inames(knl, "j", "late", "late = j + 1")

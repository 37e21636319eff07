# Right
knl = lp.affine_map_inames(knl, "j", "late", "late = j + 1")
knl = lp.rename_iname(knl, "late", "i", existing_ok=True)

# Wrong: changes the result
knl = lp.rename_iname(knl, "j", "i", existing_ok=True)

# Wrong: There are 2
knl = lp.affine_map_inames(knl, "j", "late", "late = j + 1")

# Right
knl = lp.affine_map_inames(knl, "i", "early", "early = i - 2")
knl = lp.rename_iname(knl, "early", "j", existing_ok=True)
knl = lp.split_iname(knl, "j", 8)

# Wrong: the longer `height[i]` waits
knl = lp.affine_map_inames(knl, "j", "late", "late = j + n + 1")
knl = lp.rename_iname(knl, "late", "i", existing_ok=True)

# Wrong: changes the result
knl = lp.affine_map_inames(knl, "j", "early", "early = j - 1")
knl = lp.rename_iname(knl, "early", "i", existing_ok=True)

# Clicks
# j: Shift by 1
# j_shifted: Fuse with `i`

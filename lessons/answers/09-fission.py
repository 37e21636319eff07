# Right
knl = lp.duplicate_inames(knl, "i", within="id:push")

# Wrong: changes the result
knl = lp.duplicate_inames(knl, "i", within="id:move")

# Right
knl = lp.duplicate_inames(knl, "i", within="id:kick or id:move", new_inames="time")

# Right
knl = lp.split_iname(knl, "i", 64)
knl = lp.duplicate_inames(knl, "i_inner", within="id:push")

# Wrong: carries a dependence
knl = lp.split_iname(knl, "i", 64)

# Wrong: changes the result
knl = lp.duplicate_inames(knl, "i", within="id:kick")

# Clicks
# i: Distribute before `speed[i] = …`

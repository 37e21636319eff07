# Right
knl = lp.duplicate_inames(knl, "i", within="id:push")

# Wrong: changes the result
knl = lp.duplicate_inames(knl, "i", within="id:move")

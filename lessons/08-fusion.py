# Lesson: Fusion
# Merge two loops, so that a value is used soon after it is made.
#
# The first loop fills `height`, and the second reads it. For large `n`, the start of
# the array has left the cache before the second loop begins. **Fusion** makes one loop
# of the two.
#
# Statements with the same iname share a loop, so you fuse by giving one loop the
# other's name:
#
#     knl = lp.rename_iname(knl, "y", "x", existing_ok=True)
#
# Before fusion, all of the first loop runs before any of the second. After it,
# iteration 5 of the second runs before iteration 6 of the first. If it needs a value
# from there, that value comes too late.
#
# The cure is to **shift** the second loop, so that it lags behind. This renumbers its
# iterations and changes nothing else:
#
#     knl = lp.affine_map_inames(knl, "y", "late", "late = y + 3")
#
# In the script, `{id=scale}` names a statement, and `{dep=scale}` says that another
# comes after it.
#
# Challenge: Fuse the two loops, and keep the result. Look at how the generated code
# handles the first iteration.
# Goal: nests 1
# Goal: soon height 1024
# Hint: Fuse them as they are, and read the verdict. How far ahead does the second
# statement read?
# Hint: Shift `j` by 1, then rename the shifted loop to `i`.
# Seal: 0948e039

knl = lp.make_kernel(
    ["{[i]: 0 <= i <= n}", "{[j]: 0 <= j < n}"],
    """
    for i
        height[i] = 2 * level[i]  {id=scale}
    end
    for j
        slope[j] = height[j + 1] - height[j]  {dep=scale}
    end
    """,
    name="slopes")
knl = lp.add_dtypes(knl, {"level": np.float32})

# Your steps go below this line.

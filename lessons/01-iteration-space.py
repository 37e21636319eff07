# Lesson: The iteration space
# A loop nest is a set of points, and an order in which to visit them.
#
# In C, a loop says both what to compute and in which order. Here the two are kept
# apart. A **kernel** has a **domain**, which is the set of values that its loop
# variables take, and **statements**, which run once for each point of that set. The set
# is the **iteration space**, and each point is an **iteration**.
#
#     {[i, j]: 0 <= j <= i < n}
#
# This domain is a triangle: row `i` holds the points from `j = 0` to `j = i`. The size
# `n` is left open until the kernel runs. The loop variables, `i` and `j`, are called
# **inames**.
#
# The script is Python, with the library loopy as `lp`. Each line that you add takes the
# kernel and gives back a changed one. That is a **step**. This one says which loop goes
# outside which:
#
#     knl = lp.prioritize_loops(knl, "i, j")
#
# You never write a loop bound. They are worked out from the domain, for whatever order
# you ask for.
#
# Challenge: The kernel visits the triangle row by row. Add a step at the end of the
# script that visits it column by column. Then read the generated code: where does the
# inner loop start now?
# Goal: order j, i
# Hint: The names in `prioritize_loops` go from the outermost loop to the innermost. A
# column is a value of `j`.
# Seal: e73cf9f7

knl = lp.make_kernel(
    "{[i, j]: 0 <= j <= i < n}",
    """
    for i
        for j
            lower[i, j] = x[i] * x[j]
        end
    end
    """,
    name="triangle")
knl = lp.add_dtypes(knl, {"x": np.float32})

# Your steps go below this line.

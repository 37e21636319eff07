# Lesson: Dependences
# Which iterations must wait for which, and which can run at once.
#
# Two iterations have a **dependence** if they touch the same element and at least one
# of them writes it. Their order then matters. There are three kinds:
#
# - **Flow:** a write, then a read of what was written.
# - **Anti:** a read, then a write over what was read.
# - **Output:** a write, then another write.
#
# The **distance** of a dependence is the later iteration minus the earlier. If `(i, j)`
# reads what `(i - 2, j)` wrote, it is `(2, 0)`. The outermost loop with a distance
# other than 0 **carries** the dependence.
#
# A loop that carries none is **parallel**: its iterations can run in any order, or all
# at once. A **tag** says how to run a loop, and `g.0` hands its iterations to different
# processors, as **work-groups**:
#
#     knl = lp.tag_inames(knl, {"x": "g.0"})
#
# Every step gets a verdict. `preserves` is a proof, for all sizes, that each output
# still gets the same value. `changes` comes with two iterations that show otherwise.
# Nothing breaks if you try a wrong step, so do try one.
#
# Challenge: One of the two loops is parallel. Work out which, and hand its iterations
# to different processors. Then check your reasoning in the Dependences tab.
# Goal: per-group
# Hint: Iteration `(i, j)` reads `total[i, j - 1]`. Which iteration wrote that, and
# which iname differs between the two?
# Hint: The distance is `(0, 1)`, so `j` carries the dependence. No row needs any other
# row.
# Seal: bda3cc7c

knl = lp.make_kernel(
    "{[i, j]: 0 <= i < n and 1 <= j < n}",
    """
    for i
        for j
            total[i, j] = total[i, j - 1] + x[i, j]
        end
    end
    """,
    [lp.GlobalArg("total, x", np.float32, shape="n, n"), ...],
    name="running_totals")

# Your steps go below this line.

# Lesson: Wavefronts
# Find parallel work in a nest where neither loop is parallel.
#
# Each cell of this table needs the cell above it and the cell to its left, as in many
# dynamic programs. The distances are `(1, 0)` and `(0, 1)`, so each loop carries a
# dependence, whichever is outside.
#
# Yet much of the work is independent. Once the corner is known, both of its neighbours
# can be computed, and then the three cells beyond them. The cells on one **diagonal**
# need only the diagonal before. A **wavefront** sweeps the table one diagonal at a
# time.
#
# To get there, make the number of the diagonal an iname, by skewing. This line replaces
# `y` by `d`:
#
#     knl = lp.affine_map_inames(knl, "y", "d", "d = x + y")
#
# If every dependence crosses from one `d` to a later one, and `d` is the outer loop,
# then `d` carries them all. That leaves none for the loops inside it.
#
# Challenge: Make the inner loop parallel, and keep the result. Follow the distances in
# the Dependences tab from step to step.
# Goal: parallel innermost
# Hint: The cells of one diagonal have the same `i + j`.
# Hint: A skew alone does not change the order. Move `d` outside with
# `prioritize_loops`.
# Seal: 44db4183

knl = lp.make_kernel(
    "{[i, j]: 1 <= i, j < n}",
    """
    for i
        for j
            cost[i, j] = cost[i, j] + min(cost[i - 1, j], cost[i, j - 1])
        end
    end
    """,
    [lp.GlobalArg("cost", np.float32, shape="n, n"), ...],
    name="cheapest_path")

# Your steps go below this line.

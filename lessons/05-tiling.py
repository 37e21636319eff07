# Lesson: Tiling
# Work on one small block at a time, while it is still in the cache.
#
# A transposition reads `a` down a column while it writes `out` along a row. Interchange
# only moves the trouble from one array to the other.
#
# Reading `a[j, i]` brings a whole cache line, which also holds `a[j, i + 1]`. That is
# wanted one row later. When `n` is large, the line has been pushed out by then, and
# must be fetched again.
#
# **Tiling** shortens the wait. It cuts the iteration space into small rectangles, and
# finishes each before it starts the next. The lines that one tile touches all fit in
# the cache together.
#
# Tiling is two steps that you know already:
#
# - Strip-mine each loop, with `split_iname`.
# - Interchange, so that the loops that count tiles are all outside the loops that run
#   within a tile.
#
# Challenge: Transpose in tiles of 16 × 16. Then open the Timing tab, choose the CPU,
# and press **Time every step**.
# Goal: tile i 16, j 16
# Hint: After the two splits the order is `i_outer, i_inner, j_outer, j_inner`, which
# still goes row by row.
# Hint: Use `prioritize_loops` to put both `_outer` loops first.
# Seal: f8931707

knl = lp.make_kernel(
    "{[i, j]: 0 <= i, j < n}",
    """
    for i
        for j
            out[i, j] = a[j, i]
        end
    end
    """,
    [lp.GlobalArg("a, out", np.float32, shape="n, n"), ...],
    name="transpose")

# Your steps go below this line.

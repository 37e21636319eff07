# Lesson: Skewing
# Slant the iteration space, so that it can be tiled.
#
# This kernel smooths an array again and again, and `t` counts the sweeps. Each sweep
# drags all of `u` through the cache. Tiles that span several sweeps would reuse it.
#
# But `(t, x)` reads `u[x + 1]`, which `(t - 1, x + 1)` wrote: a distance of `(1, -1)`.
# At the right edge of a tile, that value belongs to a tile that has not run yet. Tiling
# is safe when **no distance has a negative entry** in the loops that are tiled.
#
# **Skewing** replaces an iname by its sum with an outer one. Each row slides further
# along than the row before, and the rectangle becomes a parallelogram:
#
#     knl = lp.affine_map_inames(knl, "x", "s", "s = x + t")
#
# The iterations run in the same order as before, so this is always legal. What changes
# is the distances: `(1, -1)` becomes `(1, 0)`.
#
# Challenge: Tile the nest, with 4 sweeps by 8 points in a tile. Try it without a skew
# first, and read why that fails.
# Goal: tile t 4, x 8
# Hint: Skew first. Then split `t` by 4 and the new loop `s` by 8.
# Hint: The order that you want is `t_outer, s_outer, t_inner, s_inner`.
# Seal: c24c3cc3

knl = lp.make_kernel(
    "{[t, x]: 0 <= t < sweeps and 1 <= x < n - 1}",
    """
    for t
        for x
            u[x] = (u[x - 1] + u[x] + u[x + 1]) / 3
        end
    end
    """,
    [lp.GlobalArg("u", np.float32, shape="n"), ...],
    name="smooth")

# Your steps go below this line.

# Lesson: Convolution with a halo
# A tile of results needs a slightly larger tile of inputs.
#
# Each pixel of `out` is a weighted sum of 5 × 5 pixels of `image`. Neighbours share most
# of those, yet every work-item loads all 25 for itself.
#
# A group can load them together, into local memory. But the windows at the edge of its
# tile reach beyond it. That rim is the **halo**. In one dimension:
#
#     results    o o o o o o o o
#     inputs     x x x x x x x x h h h h
#
# You need not work out its width. A prefetch copies all that the swept loops read, so
# sweep the loops of the window as well as those of the tile.
#
# The next group loads the halo again, so it is pure overhead. A tile of 4 × 4 needs
# 8 × 8 pixels, so each is loaded four times. A long thin tile is nearly all rim.
#
# Challenge: With groups of 256, load each pixel at most twice on average. In
# the Memory picture, watch the copy grow wider than the tile of `out`.
# Goal: staged image local
# Goal: loads image 2
# Goal: group 256
# Goal: per-group i, j
# Goal: coalesced image, out
# Goal: same-layout
# Hint: Of all tiles with 256 pixels, the square has the shortest rim. Put `j` on axis 0.
# Hint: Sweep `i_inner, j_inner, p, q`, and let `l.auto` share out the copying.
# Seal: 5c0182e0

knl = lp.make_kernel(
    "{[i, j, p, q]: 0 <= i, j < n and 0 <= p, q < 5}",
    "out[i, j] = sum((p, q), weight[p, q] * image[i + p, j + q])",
    [lp.GlobalArg("image", np.float32, shape="n + 4, n + 4"),
     lp.GlobalArg("weight", np.float32, shape="5, 5"), ...],
    assumptions="n >= 1",
    name="convolve")

# Your steps go below this line.

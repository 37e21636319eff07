# Lesson: Beat the optimiser
# It knows the machine. You know your program.
#
# **Optimise**, above the list of steps, takes steps by itself. It predicts from a model
# of the machine which will pay, keeps only those that are proved, and writes down a
# reason for each.
#
# This kernel weights each pixel of an image. It has the trouble of the transposition in
# the lesson on tiling: whichever loop is innermost, one array is walked down a column.
# No order of the loops mends that. Tiles only make it cheaper.
#
# The optimiser sees one kernel, so it must take the arguments as its caller lays them
# out. But suppose that the caller is yours, and works out `weight` once, before a
# thousand images. It could store that array in any order, at no cost:
#
#     knl = lp.tag_array_axes(knl, "x", "c, c")
#
# With `"c, c"`, as in C, the last subscript moves through neighbouring elements. With
# `"f, f"`, as in Fortran, the first does. The subscripts themselves stay as they are.
#
# Challenge: Open the Timing tab, choose the CPU and press **Optimise**. Read its
# reasons, note its last time, and undo. Then beat that time with steps of your own.
# Goal: contiguous image, weight, out
# Goal: tag vec 4
# Hint: Leave `image` and `out` alone. Which subscript of `weight` does `col` move?
# Hint: Once all three arrays are walked along their rows, there is nothing left to
# tile. Vectorise, or let the optimiser go on from your step.
# Seal: f94b6a5f

knl = lp.make_kernel(
    "{[row, col]: 0 <= row, col < n}",
    "out[row, col] = image[row, col] * weight[col, row]",
    [lp.GlobalArg("image, weight, out", np.float32, shape="n, n"), ...],
    assumptions="n >= 4 and n mod 4 = 0",
    name="weigh")

# Your steps go below this line.

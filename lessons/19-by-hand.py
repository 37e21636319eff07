# Lesson: A rewrite by hand
# Write the fused loop yourself, and have it proved equal.
#
# So far a step has worked out the bounds and guards for you. In most code nobody does,
# and the ends of a loop are where a rewrite goes wrong. A test at one size seldom shows
# that.
#
# Two kernels that share no steps can be compared all the same. Make a new one, and say
# what it should compute:
#
#     mine = lp.make_kernel(
#         "{[i]: 0 <= i < n}",
#         """
#         for i
#             ...
#         end
#         """,
#         arrays, seq_dependencies=True)
#     knl = ls.same_as(mine, knl)
#
# The verdict of `same_as` holds for all sizes and inputs. If the two differ, it gives a
# size, an element, and the formula that each kernel has for it.
#
# Statements run in the order that you write them. One may stand outside the loop, or
# between `if i > 0` and an `end`. **Compare**, in the header, does the same for C.
#
# Challenge: Write both stages as one loop, in a kernel of your own. The first stage has
# two more iterations than the second, and none may be lost.
# Goal: by-hand
# Goal: nests 1
# Goal: soon mid 4
# Hint: `out[i]` needs `mid[i + 2]`, so the first stage must run two iterations ahead.
# Hint: Either work out `mid[0]` and `mid[1]` before the loop, or run to `n + 2` and put
# the second stage under an `if`.
# Seal: 5ed856f4

arrays = [
    lp.GlobalArg("a", np.float32, shape="n + 3"),
    lp.GlobalArg("mid", np.float32, shape="n + 2"),
    lp.GlobalArg("out", np.float32, shape="n"),
    ...]
knl = lp.make_kernel(
    ["{[i]: 0 <= i < n + 2}", "{[j]: 0 <= j < n}"],
    """
    for i
        mid[i] = a[i] + a[i + 1]
    end
    for j
        out[j] = mid[j + 2] - mid[j]
    end
    """,
    arrays, seq_dependencies=True, assumptions="n >= 0", name="edges")

# Your steps go below this line.

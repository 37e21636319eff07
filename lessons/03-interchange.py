# Lesson: Interchange
# Swap loops so that the innermost one walks along memory.
#
# Memory reaches the processor in **cache lines** of about 64 bytes. A loop that reads
# neighbouring elements uses all of each line. One that jumps uses a single element, and
# pays for the whole line.
#
# Arrays here are stored as in C: `a[i, j, k]` lies next to `a[i, j, k + 1]`. So the
# iname of the last subscript belongs in the innermost loop. Changing the order of loops
# is called **interchange**:
#
#     knl = lp.prioritize_loops(knl, "x, y, z")
#
# Not every order is legal. Interchange puts the entries of each distance in the new
# order too. The first entry that is not 0 must stay positive, or the later iteration
# would now run first. So `(1, 1)` survives a swap, and `(1, -1)` does not.
#
# Challenge: The innermost loop takes the longest jumps that it could. Reorder the three
# loops so that it walks along `a`, and keep the result. Press Run on the first step and
# on the last to compare their times.
# Goal: contiguous a
# Goal: same-layout
# Hint: `k` must go innermost, which leaves two orders to choose from.
# Hint: The distance is 1 in `j` and -1 in `i`, so `j` has to stay outside `i`.
# Seal: 74730117

knl = lp.make_kernel(
    "{[i, j, k]: 0 <= i < n - 1 and 1 <= j < n and 0 <= k < n}",
    """
    for k
        for j
            for i
                a[i, j, k] = a[i, j, k] + a[i + 1, j - 1, k]
            end
        end
    end
    """,
    [lp.GlobalArg("a", np.float32, shape="n, n, n"), ...],
    name="drift")
knl = lp.prioritize_loops(knl, "k, j, i")

# Your steps go below this line.

# Lesson: Interchange
# Swap loops so that the innermost one walks along memory.
#
# Memory reaches the processor in **cache lines** of about 64 bytes. A loop that reads
# neighbouring elements uses all of each line. One that jumps uses a single element, and
# pays for the whole line.
#
# Arrays here are stored as in C: `a[x, y, z]` lies next to `a[x, y, z + 1]`. So the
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
# loops so that it walks along `a`, and keep the result. Then open the Timing tab,
# choose the CPU, and press **Time every step**.
# Goal: contiguous a 16
# Goal: same-layout
# Hint: `i` must go innermost, which leaves two orders to choose from.
# Hint: The distance is 1 in `j` and -1 in `k`, so `j` has to stay outside `k`.
# Seal: 17dca5be

knl = lp.make_kernel(
    "{[i, j, k]: 0 <= i < n and 1 <= j < n and 0 <= k < n - 1}",
    """
    for i
        for j
            for k
                a[k, j, i] = a[k, j, i] + a[k + 1, j - 1, i]
            end
        end
    end
    """,
    [lp.GlobalArg("a", np.float32, shape="n, n, n"), ...],
    name="drift")

# Your steps go below this line.

# Lesson: Scan
# All the running totals of a row, without adding each from the start.
#
# `y[r, i]` is the sum of its row up to `i`. That is a **prefix sum**, or **scan**. As
# written, each of the 128 totals starts afresh, so a row takes 8,256 additions.
#
# One after another, 128 would do, since each total is the last plus one value. But that
# chain leaves nothing to run in parallel.
#
# There is a middle way. In each round, every work-item adds the total that stands some
# distance to its left, and the distance doubles:
#
#     start        a   b    c     d      e
#     distance 1   a   ab   bc    cd     de
#     distance 2   a   ab   abc   abcd   bcde
#     distance 4   a   ab   abc   abcd   abcde
#
# Seven rounds serve 128 values. This step turns a sum whose range grows with a loop into a
# scan along that loop:
#
#     knl = lp.realize_reduction(knl, force_scan=True)
#
# It looks at the loop's tag. On `l.0` it makes the rounds above, and otherwise the chain.
#
# Challenge: Give each row a group of 128 work-items, and do at most an eighth of the
# arithmetic. Follow the rounds in the Memory picture.
# Goal: per-group r 1
# Goal: group 128
# Goal: coalesced x, y
# Goal: less-work 8
# Goal: same-layout
# Hint: Tag first, and scan second. Then try it the other way round, and read the verdict.
# Seal: dcd74c0b

knl = lp.make_kernel(
    "{[r, i, k]: 0 <= r < n and 0 <= k <= i < 128}",
    "y[r, i] = sum(k, x[r, k])",
    [lp.GlobalArg("x, y", np.float32, shape="n, 128"), ...],
    assumptions="n >= 1",
    name="running_totals")

# Your steps go below this line.

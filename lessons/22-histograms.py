# Lesson: Histograms and atomics
# When all want to add to the same few cells, add up at home first.
#
# If two work-items run `count[0] += 1` at once, both may read the old value, and one
# addition is lost. An **atomic** update cannot be torn apart like that. The attribute
# `{atomic}` asks for one, and says that the updates may come in any order.
#
# So this kernel can run in parallel as it stands. It would be slow, though: updates of
# one cell take turns, and a million values queue for eight cells.
#
# The cure is to count in private, and to report only the totals:
#
#     values    strip 0     strip 1     strip 2
#                 |           |           |        plain additions
#     totals    8 bins      8 bins      8 bins
#                 \           |           /        atomic updates
#                           count
#
# A loop that keeps updating one element can be made a reduction, which works in a
# register and updates the element once, at its end:
#
#     knl = ls.as_reduction(knl, "x")
#
# Here every value is compared with every bin, which suits a few bins. With hundreds, a
# group would keep a histogram in local memory, and use atomic updates there.
#
# Challenge: Give each strip a group of 256, with one atomic update for each of its
# bins. In the Memory picture, see how seldom `count` lights up now.
# Goal: per-group strip 1
# Goal: group 256
# Goal: atomics 1024
# Goal: coalesced value
# Hint: Make a reduction of the loop within a strip, and then split that for the work-items.
# Hint: A reduction over a loop on `l.0` becomes a tree, and one work-item reports it.
# Seal: 222fb4f6

knl = lp.make_kernel(
    "{[strip, b, i]: 0 <= b < 8 and 0 <= i < 1024 and 0 <= strip and 1024*strip + i < n}",
    "count[b] = count[b] + (value[1024*strip + i] % 8 == b)  {atomic}",
    [lp.GlobalArg("value", np.int32, shape="n"),
     lp.GlobalArg("count", np.int32, shape=8, for_atomic=True), ...],
    assumptions="n >= 1",
    name="histogram")

# Your steps go below this line.

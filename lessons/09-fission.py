# Lesson: Fission
# Split a loop's body, to free the part that could be parallel.
#
# One dependence makes a whole loop sequential, even if most of its work has no part in
# it. **Fission**, or **loop distribution**, gives some statements a loop of their own.
# It is the reverse of fusion.
#
#     knl = lp.duplicate_inames(knl, "i", within="id:name")
#
# `within` picks statements, here by their id. They get a copy of the loop, called
# `i_0`. All iterations of one loop then run before any of the other.
#
# That is legal if no dependence leads from the later loop back to the earlier one. So
# draw an arrow between statements for each dependence. Statements that lie on a
# **cycle** of arrows feed each other from iteration to iteration, and must stay in one
# loop. The others may leave.
#
# Challenge: This loop moves a mass on a spring. Two of its statements form a cycle. Get
# the third into a loop of its own, which is then parallel.
# Goal: parallel innermost in push
# Hint: `speed` needs the last `place`, and `place` needs the new `speed`. What does
# `force` need?
# Hint: Pick the statement with `within="id:push"`.
# Seal: 5c36a51f

knl = lp.make_kernel(
    "{[i]: 1 <= i < n}",
    """
    for i
        force[i] = sin(phase[i])                          {id=push}
        speed[i] = speed[i - 1] + force[i] - place[i - 1]  {id=kick, dep=*push}
        place[i] = place[i - 1] + speed[i] / 16           {id=move, dep=*kick}
    end
    """,
    [lp.GlobalArg("phase, force, speed, place", np.float32, shape="n"), ...],
    name="spring")

# Your steps go below this line.

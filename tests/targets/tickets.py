# Atomic updates that give the old value. Each value goes to some work-item, so the digests are the same in any order.
knl = lp.make_kernel(
    "{[g, t, u]: 0 <= g, u < 2 and 0 <= t < 4}",
    """
    for g, t, u
        <> ticket, count[0] = count[0], count[0] + 1 {atomic}
        <> state, mixed[0] = mixed[0], 3*mixed[0] + 1 {atomic}
        <> level, water[0] = water[0], water[0] + 1 {atomic}
        <> unused, count[1] = count[1], count[1] - 2 {atomic}
        digest[0] = digest[0] + ticket*ticket + (state ^ 5) + int32(level) {atomic}
    end
    """,
    [
        lp.GlobalArg("count, mixed, digest", np.int32, shape=2, for_atomic=True),
        lp.GlobalArg("water", np.float32, shape=1, for_atomic=True),
    ],
)
knl = lp.tag_inames(knl, "g:g.0, t:l.0, u:unr")

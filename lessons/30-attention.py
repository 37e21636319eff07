# Lesson: Attention
# Two products and a softmax, without the matrix between them.
#
# In **attention**, each query `i` scores every key `k`, and takes a mean of the rows of `v`
# that is weighted by the softmax of those scores.
#
# As written, `score` is a rule, so it is computed again at every use: 18 times. To store the
# scores instead takes n × n numbers, which for a long text is most of the traffic.
#
# **FlashAttention** does neither. It takes the keys a block at a time, and forgets a block's
# scores once it has used them:
#
#     for each block of keys
#         scores    from q and this block of key
#         top       raised to their maximum
#         sums      rescaled, then += exp(scores - top) times this block of v
#     o = sums / total
#
# That is online softmax, with one rescaling for each block. Name the loop over blocks:
#
#     knl = ls.online_softmax(knl, "k_outer")
#
# What is left in a block is two plain matrix products. So all that you know applies: tiles in
# local memory, pipelines and tensor cores.
#
# Challenge: Give each work-item a query. Compute each score once, with nothing in global
# memory but the arguments, and let a group share its loads of `key` and `v`. The Memory
# picture should show no array of n × n.
# Goal: less-work 5
# Goal: no-scratch
# Goal: group 32
# Goal: per-group
# Goal: reuse key, v 32
# Hint: Split `i` for groups of 32 and `k` into blocks of 16, and then take the step.
# Hint: Keep a block's scores in registers:
#     knl = lp.precompute(knl, "score", "k_inner", precompute_inames="t",
#                         precompute_outer_inames="i_outer, i_inner, k_outer")
# Hint: Prefetch `key` over `t, e` and `v` over `k_inner, d`, both with `l.auto` and
# `fetch_outer_inames="i_outer, k_outer"`.
# Seal: 5a079097

knl = lp.make_kernel(
    "{[i, k, d, e]: 0 <= i, k < n and 0 <= d, e < 16}",
    """
    score(p) := sum(e, q[i, e] * key[p, e]) / 4
    <> top = max(k, score(k))
    <> total = sum(k, exp(score(k) - top))
    o[i, d] = sum(k, exp(score(k) - top) * v[k, d]) / total
    """,
    [lp.GlobalArg("q, key, v, o", np.float32, shape="n, 16"), ...],
    assumptions="n >= 1",
    name="attention")

# Your steps go below this line.

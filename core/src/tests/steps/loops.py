def line():
    return lp.make_kernel("{[i]: 0 <= i < n}", "y[i] = y[i] + (i + 1)*x[i]")

def grid(domain="0 <= i < n and 0 <= j < m"):
    return lp.make_kernel("{[i, j]: %s}" % domain, "b[i, j] = b[i, j] + (i - 2*j)*a[i, j]")

def two(second="y[j] = t[j] + 1", bounds="0 <= j < n"):
    return lp.make_kernel(["{[i]: 0 <= i < n}", "{[j]: %s}" % bounds],
                          ["t[i] = 2*x[i] {id=make}", second + " {id=use}"])

def shared():
    return lp.make_kernel("{[i]: 0 <= i < n}", ["f(k) := x[k] + i", "t[i] = f(i) {id=make}", "y[i] = t[i]*f(i) {id=use}"])

def sums():
    return lp.make_kernel("{[i, k]: 0 <= i < n and 0 <= k < m}", "y[i] = sum(k, a[i, k])")

## a split with names, tags and slabs
# makes: big:g.0 small:l.0 -i
knl = lp.split_iname(line(), "i", 4, outer_iname="big", inner_iname="small", outer_tag="g.0", inner_tag="l.0", slabs=(1, 1))

## a part of a split may keep the name
# makes: insn(i_outer,i)
knl = lp.split_iname(line(), "i", 3, inner_iname="i")

## a split within one of two statements that share a rule
# makes: make(i) use(i_outer,i_inner)
knl = lp.split_iname(shared(), "i", 3, within="id:use")

## a sequential loop can be split
knl = lp.split_iname(lp.tag_inames(line(), "i:for"), "i", 3)

## a tagged loop cannot be split
# refused: is tagged `g.0`
knl = lp.split_iname(lp.tag_inames(line(), "i:g.0"), "i", 3)

## a split needs a positive length
# refused: positive
knl = lp.split_iname(line(), "i", 0)

## a split names the iname that was meant
# refused: did you mean `i_inner`
knl = lp.split_iname(lp.split_iname(line(), "i", 8), "i_iner", 2)

## slabs are two counts
# refused: two counts
knl = lp.split_iname(line(), "i", 4, slabs=1)

## tags by wildcard, in a list of pairs
# makes: i_inner:unr j_inner:unr i_outer:g.0
knl = lp.split_iname(lp.split_iname(grid(), "i", 2), "j", 3)
knl = lp.tag_inames(knl, [("?_inner", "unr"), ("i_outer", "g.0"), ("j_outer", None)])

## a second tag replaces the first
# makes: i:for
# says: replaces the tag `g.0`
knl = lp.tag_inames(lp.tag_inames(line(), "i:g.0"), {"i": "for", "gone": "unr"}, ignore_nonexistent=True)

## a tag needs its iname
# refused: no iname `q`
knl = lp.tag_inames(line(), "q:unr")

## untagging goes by class
# makes: i: j:g.1
knl = lp.tag_inames(grid(), "i:g.0, j:g.1")
knl = lp.untag_inames(knl, "j", lp.kernel.data.LocalInameTag)
knl = lp.untag_inames(knl, "i", lp.kernel.data.GroupInameTag)
knl = lp.tag_inames(knl, "j:g.1")

## untagging needs a class
# refused: no class of tags
knl = lp.untag_inames(line(), "i", "unr")

## a priority names each loop once
# refused: named twice
knl = lp.prioritize_loops(grid(), "i, j, i")

## chunks of a loop that does not start at zero
knl = lp.chunk_iname(grid("2 <= i < n and 0 <= j < m"), "i", 4, outer_tag="g.0")

## chunks of a loop that bounds another
knl = lp.chunk_iname(grid("0 <= j <= i < n"), "i", 3)

## many chunks
knl = lp.chunk_iname(line(), "i", 24, outer_tag="g.0")

## a loop cannot be fused with a reduction inside it
# refused: both a loop and a reduction
knl = lp.rename_iname(sums(), "i", "k", existing_ok=True)

## nor can a reduction
# refused: both a loop and a reduction
knl = lp.make_kernel("{[i, k]: 0 <= i, k < n}", "s[0] = sum(i, sum(k, a[i, k]))")
knl = lp.rename_iname(knl, "i", "k", existing_ok=True)

## a loop cannot be skewed by a reduction inside it
# refused: not a loop around
knl = lp.affine_map_inames(sums(), "i", "skewed", "skewed = i + k")

## chunks of a constant length
# code: 3 * i_outer + i_inner
knl = lp.chunk_iname(lp.fix_parameters(line(), n=12), "i", 4)

## chunks of a reduction
knl = lp.chunk_iname(sums(), "k", 3)

## chunks of a joined loop
knl = lp.join_inames(grid("0 <= i < 5 and 0 <= j < 6"), ["i", "j"], "cell")
knl = lp.chunk_iname(knl, "cell", 4)

## chunks need bounds that are known in advance
# refused: do not bound `k`
knl = lp.make_kernel(["{[i]: 0 <= i < n}", "{[k]: 0 <= k < stop}"], "for i\n<> stop = c[i]\ny[i] = sum(k, k)\nend")
knl = lp.chunk_iname(knl, "k", 2)

## joining loops that do not start at zero
# makes: insn(j_and_i)
knl = lp.join_inames(grid("3 <= i < n and 2 <= j < 5"), ["i", "j"])

## joining a band
knl = lp.join_inames(grid("0 <= i < n and i <= j < i + 3"), "i, j", "flat", tag="g.0")

## joining a triangle
knl = lp.join_inames(grid("0 <= j <= i < 5"), ["i", "j"])

## joining the parts of a split reduction
knl = lp.join_inames(lp.split_iname(sums(), "k", 3), ["k_outer", "k_inner"])

## a statement in only one of the joined loops is repeated
# verdict: changes
knl = lp.make_kernel("{[i, j]: 0 <= i, j < 4}", ["b[i, j] = 1", "c[i] = c[i] + 1"])
knl = lp.join_inames(knl, ["i", "j"])

## renaming keeps the tag
# makes: row:g.0 -i
knl = lp.rename_iname(lp.tag_inames(line(), "i:g.0"), "i", "row")

## fusing loops with different bounds
# makes: use(i) -j
knl = lp.rename_iname(two("y[j] = t[j - 1]", "1 <= j < n"), "j", "i", existing_ok=True)

## fusing can be made to insist on equal bounds
# refused: different bounds
knl = lp.rename_iname(two(bounds="1 <= j < n"), "j", "i", existing_ok=True, raise_on_domain_mismatch=True)

## fusing must be asked for
# refused: already has a `i`
knl = lp.rename_iname(two(), "j", "i")

## nested loops cannot be fused
# refused: twice over
knl = lp.rename_inames(grid(), ["i", "j"], "k")

## a batch names inames
# refused: no iname `q`
knl = lp.rename_inames_in_batch(two(), {"k": ["i", "q"]})

## fusion candidates stop at a dependence that would turn round
# makes: make(ifused) use(ifused_0)
# says: flow dependence from `t[i]` to `t[n - 1 - j]`
knl = two("y[j] = t[n - 1 - j]")
knl = lp.rename_inames_in_batch(knl, lp.get_kennedy_unweighted_fusion_candidates(knl, ["j", "i"]))

## fusion candidates stop at a statement in between, and pass over a loop that is not
# makes: a(f) c(f_0) d(f)
# says: `b` must run between them
knl = lp.make_kernel("{[i, j, k, l]: 0 <= i, j, k, l < n}", """
    t[i] = 2*x[i]         {id=a}
    <> s = sum(j, t[j])   {id=b}
    y[k] = t[k] - s       {id=c}
    z[l] = 3*t[l]         {id=d}
    """)
knl = lp.rename_inames_in_batch(knl, lp.get_kennedy_unweighted_fusion_candidates(knl, "i, k, l", prefix="f"))

## fusion candidates, level by level
# makes: a(outer,inner) b(outer,inner)
knl = lp.make_kernel("{[i, j, p, q]: 0 <= i, p < n and 0 <= j, q < m}", ["t[i, j] = 2*x[i, j] {id=a}", "y[p, q] = t[p, q] {id=b}"])
for level, prefix in [("i, p", "outer"), ("j, q", "inner")]:
    knl = lp.rename_inames_in_batch(knl, lp.get_kennedy_unweighted_fusion_candidates(knl, level, prefix=prefix))

## fusion candidates are of one level
# refused: is nested in
knl = lp.rename_inames_in_batch(grid(), lp.get_kennedy_unweighted_fusion_candidates(grid(), "i, j"))

## duplicating with a suffix and a tag
# makes: make(i) use(i_late) i_late:for
knl = lp.duplicate_inames(shared(), "i", "id:use", suffix="_late", tags={"i": "for"})

## duplicating everywhere leaves the original until it is removed
# makes: insn(i_0,col) -i -j
knl = lp.duplicate_inames(grid(), ["i", "j"], None, new_inames=[None, "col"])
knl = lp.remove_unused_inames(lp.tag_inames(knl, "i:for"))

## duplicating needs a name for each iname
# refused: one new name for each
knl = lp.duplicate_inames(grid(), "i, j", None, new_inames="p")

## an affine map that leaves gaps, with equations as pairs
knl = lp.affine_map_inames(grid(), "i, j", "s, d", [("s", "i + j"), ("d", "i - j")])

## an affine map of a reduction's iname
knl = lp.affine_map_inames(sums(), "k", "back", "back + k = m - 1")

## an affine map must be one to one
# refused: not one to one
knl = lp.affine_map_inames(grid(), "i, j", "s", "s = i + j")

## an affine map must fix each new iname
# refused: does not fix `d`
knl = lp.affine_map_inames(grid(), "i, j", "s, d", "s = i + j")

## an affine map uses known names
# refused: no iname or size `q`
knl = lp.affine_map_inames(line(), "i", "s", "s = i + q")

## a map that is one to one only on the domain
knl = lp.map_domain(grid("0 <= i < n and 0 <= j < 3"), "{[i, j] -> [flat]: flat = 3*i + j}")

## a map that keeps an iname
# makes: insn(lap,lane,j)
knl = lp.map_domain(grid(), "{[i, j] -> [lap, lane, j]: i = 4*lap + lane and 0 <= lane < 4}")

## a map must cover the domain
# refused: leaves out the iteration
knl = lp.map_domain(line(), "{[i] -> [k]: k = i and k < 8}")

## sinking into a triangular loop, and hoisting out again
# makes: scale(i)
knl = lp.make_kernel("{[i, j]: 0 <= j <= i < n}", ["<> s = 2*d[i] {id=scale}", "b[i, j] = s*a[i, j]"])
knl = lp.add_inames_to_insn(knl, frozenset(["j"]), "id:scale")
knl = lp.remove_inames_from_insn(knl, frozenset(["j"]), "id:scale")

## sinking into the unused axes
# makes: scale(i,j)
knl = lp.make_kernel("{[i, j]: 0 <= i < n and 0 <= j < 5}", ["<> s = 2*d[i] {id=scale}", "b[i, j] = s*a[i, j]"])
knl = lp.add_inames_for_unused_hw_axes(lp.tag_inames(knl, "i:g.0, j:l.0"))

## a statement cannot sink into its own reduction
# refused: reduces over `k`
knl = lp.add_inames_to_insn(sums(), "k", "id:insn")

## a statement cannot leave a loop that it uses
# refused: uses `j`
knl = lp.remove_inames_from_insn(grid(), "j", "id:insn")

## reductions get inames of their own
# makes: k k_0_inner
knl = lp.make_kernel("{[k]: 0 <= k < n}", ["s[0] = sum(k, x[k])", "q[0] = sum(k, x[k]*x[k])"])
knl = lp.split_iname(lp.make_reduction_inames_unique(knl), "k_0", 3)

## a reduction's new iname reaches the rules that use the old one
# makes: k k_0
knl = lp.make_kernel("{[k]: 0 <= k < n}", ["f(p) := p*x[k]", "s[0] = sum(k, f(2))", "q[0] = sum(k, f(3))"])
knl = lp.make_reduction_inames_unique(knl)

## a reduction in three levels
knl = lp.split_iname(lp.split_iname(sums(), "k", 6), "k_inner", 2)
knl = lp.split_reduction_inward(lp.split_reduction_outward(knl, "k_inner_inner"), "k_outer")

## a reduction with two results, in two levels
knl = lp.make_kernel("{[k]: 0 <= k <= n}", "top, at = argmax(k, x[k], k)")
knl = lp.split_reduction_inward(lp.split_iname(knl, "k", 4), "k_inner")

## only a reduction can be nested
# refused: no reduction runs over `i`
knl = lp.split_reduction_outward(sums(), "i")

## preprocessing brings out the accumulators, for later steps to name
# makes: acc_k
knl = lp.preprocess_kernel(sums())
knl = lp.tag_instructions(knl, "adds", "writes:acc_k")

## a size that has been fixed keeps its name
# refused: already has a `n`
knl = lp.make_kernel("{[i]: 0 <= i < n}", "a[i + 1] = a[i]")
knl = lp.fix_parameters(knl, n=20)
knl = lp.rename_iname(knl, "i", "n")

## a tag comes after a priority if it is applied after it, wherever it is written
def vectorized(knl):
    return lp.tag_inames(knl, "i:vec")
knl = lp.make_kernel("{[i, j]: 0 <= i < 4 and 0 <= j < n}", "y[j, i] = 2*x[j, i]")
knl = vectorized(lp.prioritize_loops(knl, "i, j"))

## a loop cannot be fused with a sweep inside it
# refused: a reduction or a sweep
knl = lp.make_kernel("{[i, p, q]: 0 <= i, p, q < 4}", "[p]: a[i, p] = f([q]: c[i, q])")
knl = lp.rename_iname(knl, "i", "q", existing_ok=True)

## a reduction's iname cannot depend on that of a reduction inside it
# refused: depend on `l`
knl = lp.make_kernel("{[k, l]: 0 <= k, l < 6}", "c[0] = sum(k, sum(l, a[k, l]))")
knl = lp.affine_map_inames(knl, "k", "u", "u = k + l")

## a priority forgets the swept iname that inlining drops
# makes: -q
twice = lp.make_function("{[e]: 0 <= e < 3}", "v[e] = 2*u[e]", name="twice")
knl = lp.make_kernel("{[i, p, q]: 0 <= i < n and 0 <= p, q < 3}", "[p]: b[i, p] = twice([q]: a[i, q])")
knl = lp.merge([knl, twice])
knl = lp.prioritize_loops(knl, "i, q")
knl = lp.inline_callable_kernel(knl, "twice")

"""One script with the arguments that are hardest to print."""

pair = cl.tools.get_or_register_dtype("pair", np.dtype([("flag", np.bool_), ("x", np.float64)], align=True))
table = np.array([[1, -np.inf], [0.1, 2]], dtype=np.float32)
knl = lp.make_kernel(
    ["{[i]: 0 <= i < n}", "{[j, p, q]: 0 <= j, p, q < 2}"],
    [
        'r := 2  # "quoted", \\ and é\t\n',
        lp.SubstitutionRule("f", ("u", "v"), "w[u, v]*c*lambda"),
        lp.Assignment("t", "f(j, 0) + s[i].x", id="one", temp_var_type=lp.Optional(None), predicates=["i > 0"]),
        lp.Assignment("y[i, j]", "t + z[i]", depends_on=["one"], no_sync_with=[("one", "any")], temp_var_type=lp.Optional()),
        lp.BarrierInstruction("wait", synchronization_kind="local"),
        "[p]: b[i, p] = twice([q]: a[i, q])",
    ],
    [
        lp.GlobalArg("s", pair, shape=lp.auto),
        lp.GlobalArg("z", shape=None, offset=3),
        lp.GlobalArg("y", np.complex64, shape=("n", 2), strides=(1, "n")),
        lp.GlobalArg("v4", cl.cltypes.float4, shape="n,"),
        lp.TemporaryVariable("w", initializer=table, read_only=True),
        "n, ...",
    ],
    assumptions="n >= 1",
    preambles=[("a", "b")],
)
twice = lp.make_function("{[k]: 0 <= k < 2}", "y[k] = 2*x[k]", name="twice")
knl = lp.merge([knl, twice, twice])
knl = knl.with_kernel(lp.split_iname(knl["twice"], "k", 2, slabs=(0, 1)))
knl = knl.with_kernel(lp.tag_inames(knl["twice"], {"k_*": None, "k_inner": "unr"}))
knl = lp.fix_parameters(knl, c=1 - 2j, **{"lambda": -3})
knl = lp.precompute(knl, ["f(j, 0)"], "j", storage_axes=[0, "v"], storage_axis_to_tag={0: "unr"}, dtype=complex)
knl = lp.add_prefetch(knl, "z", footprint_subscripts=[("i",)])
knl = lp.buffer_array(knl, "y", [], init_expression=0, store_expression="0", default_tag=None)
knl = lp.duplicate_inames(knl, "i, j", "id:one", new_inames=[None, "jj"])
knl = knl.copy(name="first")
other = lp.make_einsum("ij->i", "m", name="second")
other = lp.split_array_dim(other, ("m", 1, "F"), 4, split_kwargs={"inner_tag": "unr"})
other = lp.affine_map_inames(other, "i", "ii", [("ii", "i + 3 // 2")])
other = lp.to_batched(other, 3, "out", batch_iname_prefix="each")
other = lp.rename_iname(other, "ii", "row")
knl = lp.fuse_kernels([knl, other], suffixes=["_a", "_b"], data_flow=[("y", 0, 1)])

import pyopencl.tools

pair = np.dtype([("weight", np.float32), ("count", np.int32)])
pair = pyopencl.tools.get_or_register_dtype("pair_t", pair)
knl = lp.make_kernel(
    "{[i]: 0<=i<n}", "mass[i] = items[i].weight * items[i].count",
    [lp.GlobalArg("items", pair, shape="n"), lp.GlobalArg("mass", np.float32, shape="n"), ...],
    preambles=[("00_pair", "typedef struct { float weight; int count; } pair_t;")])

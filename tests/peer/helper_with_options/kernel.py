def tile(kernel, iname, size, axis, **extra):
    options = {"outer_tag": f"g.{axis}", "inner_tag": "l.%i" % axis, **extra}
    return lp.split_iname(kernel, iname, size, **options)

dims = "xy"
bounds = " and ".join("0 <= {0} < n{0}".format(d) for d in dims)
stencil = lp.make_kernel("{[%(names)s]: %(bounds)s}" % dict(names=", ".join(dims), bounds=bounds),
                         "g[x, y] = f[x+1, y] - f[x, y+1]", options=lp.Options(return_dict=True))
for axis, d in enumerate(reversed(dims)):
    stencil = tile(stencil, d, 2 << axis, axis)

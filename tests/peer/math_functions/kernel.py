names = ["sin", "cos", "tanh", "exp"]
lines = ["out[{k}, i] = {f}(x[i]) {{id=f{k}}}".format(k=k, f=f) for k, f in enumerate(names)]
lines.append("out[4, i] = rsqrt(1.0f + x[i]*x[i])")
knl = lp.make_kernel("{[i]: 0<=i<n}", "\n".join(lines), lang_version=(2018, 2), silenced_warnings=["inferred_iname"])

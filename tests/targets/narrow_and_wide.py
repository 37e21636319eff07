# Each scalar type converted to each other. WebGPU binds few arrays, so five types are stored through one.
types = "bool_ int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64".split()
lines = []
for s, source in enumerate(types):
    lines.append(f"<{source}> from_{source} = 3*i")
    for t, to in enumerate(types):
        if to in ["int16", "uint16", "int32", "uint32", "int64"]:
            lines += [f"<{to}> via_{s}_{t} = from_{source}", f"to_int64[i, {s}, {t}] = via_{s}_{t}"]
        else:
            lines += [f"to_{to}[i, {s}] = from_{source}"]
lines += ["wide[i] = (from_int64 << 40) // (i - 7) + from_uint64 % 5 + abs(from_int8 - 9)**3"]
lines += ["small[i] = from_uint8 < 300 and max(from_int16, from_int16 - 1) > 5"]
knl = lp.make_kernel("{[i]: 0 <= i < 40}", "for i\n" + "\n".join(lines) + "\nend")
stored = "bool_ int8 int64 uint8 uint64 float32 float64".split()
knl = lp.add_dtypes(knl, {"to_" + to: np.dtype(to.rstrip("_")) for to in stored})

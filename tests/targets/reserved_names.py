# Names that some target reserves, or that the generated code wants for itself.
names = "new float4 kernel ref args gid0 lid0 floor_div_i32 M_PI I fabsf vec3f threadIdx size_t __x double y1".split()
lines = [f"<> {name} = local[i] + {k}" for k, name in enumerate(names)]
lines.append("main[i] = abs(" + " + ".join(names) + ") + (i - 3) // half")
knl = lp.make_kernel("{[i]: 0 <= i < static}", "for i\n" + "\n".join(lines) + "\nend", name="gamma")
knl = lp.add_dtypes(knl, {"local": np.float32, "half": np.int32})
knl = lp.split_iname(knl, "i", 8, outer_tag="g.0", inner_tag="l.0")

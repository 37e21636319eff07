# Structs whose fields need padding, as arrays and by value, and vectors of each length.
import pyopencl as cl

record = np.dtype([("flag", np.bool_), ("z", np.complex64), ("new", np.float32)])
lanes = [2, 3, 4, 8]
lines = ["copied[i] = given[i] if given[i].flag else fallback", "read[i] = given[i].z * fallback.new + scale"]
lines += [f"v{k}[i] = v{k}[i] - sqrt(abs(v{k}[i])) * tanh(v{k}[i])" for k in lanes]
lines += [f"dots[{k}, i] = dot(v{k}[i], v{k}[i] + v{k}[i])" for k in lanes]
knl = lp.make_kernel("{[i]: 0 <= i < n}", lines)
knl = lp.add_dtypes(knl, {"given, fallback": record, "scale": np.float32})
knl = lp.add_dtypes(knl, {"v2": cl.cltypes.float2, "v3": cl.cltypes.float3, "v4": cl.cltypes.float4})
knl = lp.add_dtypes(knl, {"v8": cl.cltypes.float8})

# Every real function, each over a range that it is defined on.
lines = ["<> u = 2.0*i/n - 0.987", "<> wide = 30*u", "<> positive = exp(20*u)"]
over = {
    "u": "asin acos atanh asinpi acospi expm1 log1p erf sinh asinh tanh",
    "wide": "abs exp sin cos tan sinh cosh tanh cbrt exp2 exp10 expm1 atan asinh sinpi cospi tanpi atanpi erf erfc"
    + " tgamma lgamma floor ceil trunc round rint sign",
    "positive": "sqrt rsqrt log log2 log10 log1p logb ilogb lgamma asinh",
    "(1 + positive)": "acosh",
}
for k, argument in enumerate(over):
    for f in over[argument].split():
        lines.append(f"out_{f}_{k}[i] = {f}({argument})")
for f in "atan2 atan2pi hypot fmod copysign min max".split():
    lines.append(f"out_{f}[i] = {f}(wide, x[i] - 0.5)")
lines += [
    "out_power[i] = positive**x[i] + wide**2 + u**3 + (u + 2)**-2 + (u + x[i])**2 + u**(i % 5)",
    "out_floored[i] = wide // (x[i] + 2) + wide % (x[i] - 2)",
    "out_scaled[i] = ldexp(u, i % 7 - 3) + fma(u, wide, x[i]) + clamp(wide, -1.0, x[i])",
    "out_class[i] = 1*isnan(x[i]) + 2*isinf(x[i]) + 4*isfinite(x[i])",
    "fraction[i], exponent[i] = frexp(x[i])",
    "part[i], whole[i] = modf(x[i])",
]
knl = lp.make_kernel("{[i]: 0 <= i < n}", "for i\n" + "\n".join(lines) + "\nend")
knl = lp.add_dtypes(knl, {"x": np.float32, "u": np.float32})

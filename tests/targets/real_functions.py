# Every real function, each over a range that it is defined on. A row of `out` is one of `values`.
over = {
    "unit[i]": "asin acos atanh asinpi acospi expm1 log1p erf sinh asinh tanh",
    "wide[i]": "abs exp sin cos tan sinh cosh tanh cbrt exp2 exp10 expm1 atan asinh sinpi cospi tanpi atanpi erf"
    + " erfc tgamma lgamma floor ceil trunc round rint sign isnan isinf isfinite",
    "positive[i]": "sqrt rsqrt log log2 log10 log1p logb ilogb lgamma asinh",
    "1 + positive[i]": "acosh",
    "wide[i], unit[i]": "atan2 atan2pi hypot fmod copysign min max",
}
values = [f"{f}({arguments})" for arguments in over for f in over[arguments].split()]
values += ["positive[i]**unit[i]", "wide[i]**2", "unit[i]**3", "wide[i]**-2", "(1 + unit[i])**2", "wide[i]**(i % 5)"]
values += ["wide[i] // 1.7", "wide[i] % unit[i]", "ldexp(unit[i], i % 7 - 3)", "fma(unit[i], wide[i], 3)"]
values += ["clamp(wide[i], -1, unit[i])"]
lines = [f"out[{k}, i] = {value}" for k, value in enumerate(values)]
lines += ["unit[i] = (i - 128) * 0.0078125 + 0.00244140625", "wide[i] = 30*unit[i]", "positive[i] = 2.0**(i/4 - 32)"]
lines += ["fraction[i], exponent[i] = frexp(wide[i])", "part[i], whole[i] = modf(wide[i])"]
knl = lp.make_kernel("{[i]: 0 <= i < 256}", lines[-5:] + lines[:-5])
knl = lp.add_dtypes(knl, {"out, unit, wide, positive": np.float32})

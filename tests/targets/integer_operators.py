# Every integer operator, on zero, on both signs, at the extremes, and with constants that compilers warn about.
lines = [
    "<int32> a = (i % 9 - 4) * (1 + i // 9 * 715827882) if i % 11 else -2147483648",
    "<int32> b = i % 7 - 3",
    "<uint32> c = a",
    "<uint32> d = i % 5",
    "<int32> e = a - 1",
]
values = [f"{x} {op} {y}" for x, y in [("a", "b"), ("c", "d")] for op in "+ - * // % & | ^ ** < ==".split()]
values += [f"{x} {op} {y}" for x in "ac" for op in ["<<", ">>"] for y in ["i", "3", "35"]]
values += [f"{f}({x}, {y})" for f in ["min", "max"] for x, y in [("a", "b"), ("c", "d")]]
values += ["-a", "~a", "-c", "abs(a)", "a // 3", "a % 3", "a // -3", "a // 0", "c % 7", "b**5", "-1 << i"]
values += ["(a + 1 > a) + (a*a >> 4)", "c >= 0", "a == a", "(a < b) == (c < d)", "not a < b", "a & b | a ^ 5"]
values += ["e < a", "i * 715827882"]
values += ["a < b and b < 2 or c < 9", "a - -b - (b - a)", "(b > 0) < (a > 0)"]
lines += [f"out[{k}, i] = {value}" for k, value in enumerate(values)]
knl = lp.make_kernel("{[i]: 0 <= i < 77}", "for i\n" + "\n".join(lines) + "\nend")
knl = lp.add_dtypes(knl, {"out": np.int32})

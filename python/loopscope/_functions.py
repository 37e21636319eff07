"""The functions and constants that loopy's targets know, and that a script has too."""

from ._numbers import VECTOR_TYPES

MATH = frozenset(
    """
    abs fabs real imag conj pow min max fmin fmax minimum maximum clamp sqrt exp log sin cos tan sinh cosh tanh
    rsqrt cbrt exp2 exp10 expm1 log2 log10 log1p logb ilogb asin acos atan atan2 asinh acosh atanh
    sinpi cospi tanpi asinpi acospi atanpi atan2pi erf erfc tgamma lgamma hypot floor ceil trunc round rint
    fmod copysign sign fma ldexp isnan isinf isfinite
    """.split()  # noqa: SIM905
)
FUNCTIONS = MATH | {
    *("make_tuple", "indexof", "indexof_vec", "dot", "frexp", "modf"),
    *(f"make_{vector}" for vector in VECTOR_TYPES),
    *(f"{generator}4x32{floats}" for generator in ("philox", "threefry") for floats in ("", "_f32", "_f64")),
}

# By the class of the operation.
REDUCTIONS = {
    "SumReductionOperation": "sum",
    "ProductReductionOperation": "product",
    "MinReductionOperation": "min",
    "MaxReductionOperation": "max",
    "AnyReductionOperation": "any",
    "AllReductionOperation": "all",
    "ArgMinReductionOperation": "argmin",
    "ArgMaxReductionOperation": "argmax",
    "SegmentedSumReductionOperation": "segmented(sum)",
    "SegmentedProductReductionOperation": "segmented(product)",
}

_MATH_CONSTANTS = "E LOG2E LOG10E LN2 LN10 PI PI_2 PI_4 1_PI 2_PI 2_SQRTPI SQRT2 SQRT1_2".split()  # noqa: SIM905
CONSTANTS = {
    *("inf", "nan", "INFINITY", "NAN", "HUGE_VAL", "HUGE_VALF", "MAXFLOAT", "UINT_MAX", "ULONG_MAX"),
    *(f"M_{name}{single}" for name in _MATH_CONSTANTS for single in ("", "_F")),
    *(f"{kind}_{limit}" for kind in ("INT", "LONG", "FLT", "DBL") for limit in ("MIN", "MAX")),
    *("FLT_EPSILON", "DBL_EPSILON"),
}


def is_loopys(value: object) -> bool:
    """Whether its class is loopy's own, and not a user's subclass that may do anything."""
    return type(value).__module__.split(".")[0] == "loopy"

"""The functions and constants that loopy's targets know, and that a script has too."""

import math

import numpy as np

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

CONSTANTS: dict[str, object] = {
    "inf": math.inf,
    "nan": math.nan,
    "INFINITY": math.inf,
    "HUGE_VAL": np.float64(math.inf),
    "NAN": math.nan,
    "M_PI": np.float64(math.pi),
    "M_PI_F": np.float32(math.pi),
    "M_E": np.float64(math.e),
    "M_E_F": np.float32(math.e),
    "INT_MIN": np.int32(-(2**31)),
    "INT_MAX": np.int32(2**31 - 1),
    "UINT_MAX": np.uint32(2**32 - 1),
    "LONG_MIN": np.int64(-(2**63)),
    "LONG_MAX": np.int64(2**63 - 1),
    "ULONG_MAX": np.uint64(2**64 - 1),
    "FLT_MIN": np.finfo(np.float32).tiny,
    "FLT_MAX": np.finfo(np.float32).max,
    "FLT_EPSILON": np.finfo(np.float32).eps,
    "DBL_MIN": np.finfo(np.float64).tiny,
    "DBL_MAX": np.finfo(np.float64).max,
    "DBL_EPSILON": np.finfo(np.float64).eps,
}


def is_loopys(value: object) -> bool:
    """Whether its class is loopy's own, and not a user's subclass that may do anything."""
    return type(value).__module__.split(".")[0] == "loopy"

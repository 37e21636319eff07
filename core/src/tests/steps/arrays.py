def rows():
    return lp.make_kernel("{[i, j]: 0 <= i < n and 0 <= j < 10}", "b[i, j] = b[i, j] + (i - j)*a[i, j]")

def pair():
    return lp.make_kernel("{[i]: 0 <= i < n}", ["s[i] = 2*a[i]", "t[i] = b[i] - a[i + 1]"])

## tags in a list
# code: a[i + n * j]
knl = lp.tag_array_axes(rows(), ["a"], ["N0", "N1"])

## a tag by the name of its axis, after a split
# code: float2
knl = lp.split_array_axis(lp.set_array_axis_names(rows(), "a, b", "row, col"), "a, b", 1, 2)
knl = lp.tag_array_axes(knl, "a, b", "col_inner:vec")
knl = lp.split_iname(knl, "j", 2, inner_tag="vec")

## each axis needs a tag
# refused: one tag for each axis
knl = lp.tag_array_axes(rows(), "a", "f")

## a vector has few lanes
# refused: a length of 2, 3, 4, 8 or 16
knl = lp.tag_array_axes(rows(), "a", "c,vec")

## a stride uses known sizes
# refused: no value argument `pitch`
knl = lp.tag_array_axes(rows(), "a", "stride:pitch, stride:1")

## each axis needs a name
# refused: one name for each axis
knl = lp.set_array_axis_names(rows(), "a", "row")

## splitting both axes, in both orders
# makes: b[4,(n+3)//4,4,3]
knl = lp.split_array_axis(lp.split_array_axis(rows(), "a, b", 1, 3), "b", 0, 4, "F")

## splitting a split loop's axis needs no division
# code: a[12 * i + 4 * j_outer + j_inner]
knl = lp.split_array_axis(lp.split_iname(rows(), "j", 4), "a", 1, 4)

## splitting axes and their loops together
# makes: a[(n+3)//4,4,10] i_inner:l.0 i_outer:g.0
knl = lp.split_array_dim(rows(), [("a", 0), ("b", 0, "F")], 4, split_kwargs=dict(outer_tag="g.0", inner_tag="l.0"))

## an axis must exist to be split
# refused: has no axis 2
knl = lp.split_array_dim(rows(), ("a", 2), 4)

## blocks that waste little when they are padded
# makes: a[(n+2)//3,3,10]
# code: a[32 * (i / 3) + 10 * (i % 3) + j]
knl = lp.split_array_axis(rows(), "a", 0, lp.find_padding_multiple(rows(), "a", 0, 32))
knl = lp.add_padding(knl, "a", 0, 32)

## a size cannot be padded
# refused: no array `n`
knl = lp.add_padding(rows(), "n", 0, 8)

## concatenating inputs and outputs
# makes: ab[2*n+1] concatenated_array[2*n] -a -t
knl = lp.concatenate_arrays(lp.concatenate_arrays(pair(), ["a", "b"], "ab"), "s, t")

## concatenating temporaries along the second axis
# makes: both[4,5]
knl = lp.make_kernel("{[i, j, k]: 0 <= i < 4 and 0 <= j < 2 and 0 <= k < 3}",
                     ["<> s[i, j] = a[i, j]", "<> t[i, k] = b[i, k]", "y[i] = s[i, 1]*t[i, 2] {inames=i}"])
knl = lp.concatenate_arrays(knl, ["s", "t"], "both", axis_nr=1)

## concatenated arrays agree in type
# refused: differs in type
knl = lp.concatenate_arrays(lp.add_dtypes(pair(), {"a": np.float32, "b": np.int32}), ["a", "b"])

## renaming a size and an output, and putting them first
# makes: out[count] -n -s
# code: (__global float *restrict out,
knl = lp.rename_argument(lp.rename_argument(pair(), "n", "count"), "s", "out")
knl = lp.set_argument_order(knl, "count, out")

## two arguments become one
# verdict: defines
knl = lp.rename_argument(pair(), "b", "a", existing_ok=True)

## a new name must be new
# refused: already has a `a`
knl = lp.rename_argument(pair(), "b", "a")

## an order names arguments
# refused: no argument `c`
knl = lp.set_argument_order(pair(), ["a", "c"])

## unused arguments go with their sizes
# makes: x[m] -spare -k
knl = lp.make_kernel("{[i]: 0 <= i < 1}", "y[i] = x[i]", [lp.GlobalArg("x", shape="m"), lp.GlobalArg("spare", np.int32, shape="k"), ...],
                     assumptions="m >= 1")
knl = lp.remove_unused_arguments(knl)

# Right
mine = lp.make_kernel(
    "{[i]: 0 <= i < n + 2}",
    """
    for i
        mid[i] = a[i] + a[i + 1]
        if i >= 2
            out[i - 2] = mid[i] - mid[i - 2]
        end
    end
    """,
    arrays, seq_dependencies=True)
knl = ls.same_as(mine, knl)

# Wrong: does not compute what the given one does
mine = lp.make_kernel(
    "{[i]: 0 <= i < n}",
    """
    for i
        mid[i] = a[i] + a[i + 1]
        if i >= 2
            out[i - 2] = mid[i] - mid[i - 2]
        end
    end
    """,
    arrays, seq_dependencies=True)
knl = ls.same_as(mine, knl)

# Right
mine = lp.make_kernel(
    "{[i]: 0 <= i < n}",
    """
    mid[0] = a[0] + a[1]
    mid[1] = a[1] + a[2]
    for i
        mid[i + 2] = a[i + 2] + a[i + 3]
        out[i] = mid[i + 2] - mid[i]
    end
    """,
    arrays, seq_dependencies=True)
knl = ls.same_as(mine, knl)

# Wrong: does not compute what the given one does
mine = lp.make_kernel(
    "{[i]: 0 <= i < n}",
    """
    for i
        mid[i + 2] = a[i + 2] + a[i + 3]
        out[i] = mid[i + 2] - mid[i]
    end
    """,
    arrays, seq_dependencies=True)
knl = ls.same_as(mine, knl)

# Wrong: There are 2
mine = lp.make_kernel(
    ["{[i]: 0 <= i < n + 2}", "{[j]: 0 <= j < n}"],
    """
    for i
        mid[i] = a[i] + a[i + 1]
    end
    for j
        out[j] = mid[j + 2] - mid[j]
    end
    """,
    arrays, seq_dependencies=True)
knl = ls.same_as(mine, knl)

# Wrong: does not come from the given one
mine = lp.make_kernel(
    "{[i]: 0 <= i < n + 2}",
    """
    for i
        mid[i] = a[i] + a[i + 1]
        if i >= 2
            out[i - 2] = mid[i] - mid[i - 2]
        end
    end
    """,
    arrays, seq_dependencies=True)
knl = mine

# Wrong: rule out some sizes
mine = lp.make_kernel(
    "{[i]: 0 <= i < n}",
    """
    mid[0] = a[0] + a[1]
    mid[1] = a[1] + a[2]
    for i
        mid[i + 2] = a[i + 2] + a[i + 3]
        out[i] = mid[i + 2] - mid[i]
    end
    """,
    arrays, seq_dependencies=True, assumptions="n >= 4")
knl = ls.same_as(mine, knl)

# Wrong: accepts a change
mine = lp.make_kernel(
    "{[i]: 0 <= i < n}",
    """
    for i
        mid[i + 2] = a[i + 2] + a[i + 3]
        out[i] = mid[i + 2] - mid[i]
    end
    """,
    arrays, seq_dependencies=True)
knl = ls.define(ls.same_as(mine, knl))

# Wrong: rename_iname` does some of the work
mine = lp.make_kernel(
    ["{[i]: 0 <= i < n + 2}", "{[j]: 0 <= j < n}"],
    """
    for i
        mid[i] = a[i] + a[i + 1]
    end
    for j
        out[j] = mid[j + 2] - mid[j]
    end
    """,
    arrays, seq_dependencies=True)
mine = lp.affine_map_inames(mine, "j", "late", "late = j + 2")
mine = lp.rename_iname(mine, "late", "i", existing_ok=True)
knl = ls.same_as(mine, knl)

# Wrong: The last step is not
knl = lp.affine_map_inames(knl, "j", "late", "late = j + 2")
knl = lp.rename_iname(knl, "late", "i", existing_ok=True)

import loopy
import numpy


def build(order):
    terms = " + ".join(f"c[{p}]*x[i]**{p}" for p in range(order + 1))
    return loopy.make_kernel("{[i]: 0<=i<n}", f"y[i] = {terms}")


def main():
    t_unit = build(3)
    t_unit = loopy.add_dtypes(t_unit, {"c,x": numpy.float64})
    t_unit = loopy.set_options(t_unit, write_code=False, return_dict=True)
    print(t_unit)


if __name__ == "__main__":
    main()

knl = lp.make_kernel(
    "{[i, j]: 0<=i<n and 0<=j<i}",
    """
    for i
        <> rest = b[i] {id=start}
        for j
            rest = rest - 0.125*lower[i, j]*x[j] {id=fold, dep=*start}
        end
        x[i] = rest {dep=fold}
    end
    """, [lp.GlobalArg("x,b", np.float64, shape="n"), lp.GlobalArg("lower", np.float64, shape="n,n"), ...])

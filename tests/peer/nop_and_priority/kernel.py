knl = lp.make_kernel(
    "{[i]: 0<=i<8}",
    """
    p[i] = i*i      {id=sq, priority=1}
    q[i] = 7 - i    {id=rev, priority=5}
    ... nop         {id=both, dep=sq:rev, inames=i}
    r[i] = p[i] * q[i]  {dep=both}
    """)
knl = lp.add_dtypes(knl, {"p,q": np.float32})

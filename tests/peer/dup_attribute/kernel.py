knl = lp.make_kernel(
    "{[i]: 0<=i<n}",
    """
    a[i] = 2*x[i]        {id=first}
    b[i] = a[n-1-i]      {dep=first, dup=i->back}
    """, [lp.GlobalArg("a", np.float32, shape="n", is_input=False), "..."])

knl = lp.make_kernel(
    "{[i,j]: 0<=i<n and 0<=j<3}",
    """
    <float32> acc = 0     {id=zero, inames=i}
    acc = acc + x[i]      {id=grow, dep=zero, inames=i:j}
    y[i] = acc            {dep=grow}
    """)

knl = lp.make_kernel(
    "{[i]: 0<=i<n}",
    """
    <> big = x[i] > 0.25   {id=test}
    y[i] = 0               {id=clear}
    y[i] = 2*x[i]          {if=big, dep=clear:test}
    """)

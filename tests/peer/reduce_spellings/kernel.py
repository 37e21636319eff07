knl = lp.make_kernel(
    "{[i, j, k, l]: 0<=i,j,k,l<n}",
    """
    total = reduce(sum, [i, j], a[i, j])
    largest = reduce(max, k, a[k, k])
    chain = product(l, 1 + a[l, 0]/4)
    """, assumptions="n>=1")

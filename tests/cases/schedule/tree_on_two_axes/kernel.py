# A sum over two local axes, beside a third that is not summed: total = a.sum(axis=(1, 2)).
knl = lp.make_kernel("{[i, p, q]: 0 <= i < n and 0 <= p < 3 and 0 <= q < 5}", "total[i] = sum((p, q), a[i, p, q])")
knl = lp.split_iname(knl, "i", 2, outer_tag="g.0", inner_tag="l.2")
knl = lp.tag_inames(knl, "p:l.1, q:l.0")

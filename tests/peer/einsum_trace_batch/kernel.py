knl = lp.make_einsum("bij,bji->b", ("p", "q"))
knl = lp.split_iname(knl, "b", 2, outer_tag="g.0", inner_tag="l.0")

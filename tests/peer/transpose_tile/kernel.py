# sizes: n=12
knl = lp.make_kernel("{[i,j]: 0<=i,j<n}", "b[i,j] = a[j,i]", assumptions="n>=1")
knl = lp.split_iname(knl, "i", 8, outer_tag="g.0", inner_tag="l.1")
knl = lp.split_iname(knl, "j", 8, outer_tag="g.1", inner_tag="l.0")
knl = lp.add_prefetch(knl, "a", sweep_inames="i_inner,j_inner", temporary_name="tile",
                      temporary_address_space=lp.AddressSpace.LOCAL, dim_arg_names=["r", "c"], default_tag=None)
knl = lp.tag_inames(knl, dict(r="l.1", c="l.0"))

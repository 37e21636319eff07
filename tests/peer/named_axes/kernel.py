knl = lp.make_kernel("{[e, d]: 0<=e<n and 0<=d<3}", "speed[e] = sqrt(sum(d, vel[e, d]**2))")
knl = lp.set_array_axis_names(knl, "vel", "element,direction")
knl = lp.tag_array_axes(knl, "vel", "N0,N1")
knl = lp.tag_inames(knl, {"d": "unr"})

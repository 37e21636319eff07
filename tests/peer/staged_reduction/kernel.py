# sizes: n=70
from loopy.transform.data import reduction_arg_to_subst_rule

knl = lp.make_kernel("{[i]: 0 <= i < n}", "norm[0] = sum(i, a[i]*a[i])")
knl = lp.split_iname(knl, "i", 8)
knl = lp.split_reduction_outward(knl, "i_inner")
knl = reduction_arg_to_subst_rule(knl, "i_inner", subst_rule_name="partial")
knl = lp.precompute(knl, "partial", "i_inner", temporary_address_space=lp.AddressSpace.PRIVATE, default_tag=None)

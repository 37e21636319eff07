knl = lp.make_kernel(
    "{[g, l]: 0<=g<3 and 0<=l<8}",
    """
    for g, l
        <> buffer[l] = x[8*g + l]   {id=put}
        ... lbarrier                {id=wait, dep=put, mem_kind=local}
        y[8*g + l] = buffer[7 - l]  {dep=wait}
    end
    """)
knl = lp.tag_inames(knl, "g:g.0, l:l.0")
knl = lp.set_temporary_address_space(knl, "buffer", "local")

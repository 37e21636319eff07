prog = lp.make_kernel(
    "[n] -> {[i] : 0<=i<n}",
    """
    for i
        <>keep = ring[i] {id=read, dep=*}
        ... gbarrier {id=sync, dep=read}
        ring[(i + 3) % n] = keep {id=write, dep=sync}
    end
    """,
    [lp.GlobalArg("ring", shape=("n",), dtype=np.int32), "..."], name="turn", assumptions="n >= 1")
prog = lp.split_iname(prog, "i", 4, inner_tag="l.0", outer_tag="g.0")
prog = lp.preprocess_kernel(prog)
prog = prog.with_kernel(lp.get_one_linearized_kernel(prog["turn"], prog.callables_table))
prog = lp.save_and_reload_temporaries(prog)
prog = prog.with_kernel(lp.get_one_linearized_kernel(prog["turn"], prog.callables_table))

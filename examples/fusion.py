# Loop fusion
# Two passes over an array become one, and the temporary goes.
import loopy as lp
import numpy as np

knl = lp.make_kernel(
    "{[i, j]: 0 <= i, j < n}",
    """
    for i
        <> gap[i] = measured[i] - model[i]  {id=subtract}
    end
    for j
        error[j] = gap[j] * gap[j]  {dep=subtract}
    end
    """,
    [lp.GlobalArg("measured, model, error", np.float32, shape="n"), ...],
    name="squared_error")
knl = lp.fix_parameters(knl, n=256)

knl = lp.rename_iname(knl, "j", "i", existing_ok=True)
knl = lp.assignment_to_subst(knl, "gap")

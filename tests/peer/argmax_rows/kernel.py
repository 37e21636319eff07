knl = lp.make_kernel(
    "{[r, c]: 0<=r<n and 0<=c<m}",
    "best[r], where[r] = argmax(c, abs(a[r, c]), c)", assumptions="m>=1")
knl = lp.add_and_infer_dtypes(knl, {"a": np.float32})

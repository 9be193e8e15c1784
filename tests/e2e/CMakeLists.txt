idx_add_pytest(demo WINDOW)
idx_add_pytest(vorticity)

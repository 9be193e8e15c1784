idx_add_pytest(demo)
idx_add_pytest(vorticity)

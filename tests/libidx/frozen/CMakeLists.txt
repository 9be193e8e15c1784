idx_add_pytest(frozen)

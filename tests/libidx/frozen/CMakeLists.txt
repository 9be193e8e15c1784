idx_add_pytest(frozen)
idx_add_pytest(frozen_sparse)

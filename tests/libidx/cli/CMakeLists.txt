foreach(name convert find info merge openvisus plan plot_files queries read remove usage verify)
  idx_add_pytest(idx_${name})
endforeach()

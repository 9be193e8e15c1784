foreach(name convert find info openvisus read remove usage verify)
  idx_add_pytest(idx_${name})
endforeach()

idx_add_test(foreign_views)
idx_add_test(foreign_mutations)

foreach(name corpus damage headers openvisus pidx sparse zfp)
  idx_add_pytest(foreign_${name})
endforeach()
if(IDX_BUILD_SERVER)
  idx_add_pytest(foreign_server)
endif()

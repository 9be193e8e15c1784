idx_add_test(messages LIBRARIES idx_wire)

file(GLOB topics CONFIGURE_DEPENDS *.cmake)
foreach(topic ${topics})
  include(${topic})
endforeach()

# The build tree holds the packages as links to their sources, so that an edit needs no build. Put it on PYTHONPATH.
set(IDX_PYTHON_TREE ${PROJECT_BINARY_DIR}/python CACHE INTERNAL "")

file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} libidx/*)
list(FILTER entries EXCLUDE REGEX __pycache__)
file(MAKE_DIRECTORY ${IDX_PYTHON_TREE}/libidx)
foreach(entry IN LISTS entries)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${entry} ${IDX_PYTHON_TREE}/${entry} SYMBOLIC)
endforeach()

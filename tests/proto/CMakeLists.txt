idx_add_test(messages LIBRARIES idx_wire)

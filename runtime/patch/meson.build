runtime_sources += files('calls.c', 'patch.c', 'return_address.c', 'stubs.c', 'unwind_table.c')

runtime_sources += files('calls.c', 'patch.c', 'stubs.c', 'unwind_table.c')

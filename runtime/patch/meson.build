runtime_sources += files('calls.c', 'patch.c', 'patched_modules.c', 'return_address.c', 'stubs.c',
  'treatments.c', 'unwind_table.c')

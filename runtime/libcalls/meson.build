runtime_sources += files('callee.c', 'calls.c', 'code.c', 'patch.c')

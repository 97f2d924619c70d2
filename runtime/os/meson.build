runtime_sources += files('clocks.c', 'files.c', 'lasting.c', 'memory.c', 'threads.c')

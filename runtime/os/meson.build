runtime_sources += files('clocks.c', 'files.c', 'jump_buffer.c', 'lasting.c', 'memory.c', 'threads.c')

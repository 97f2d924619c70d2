runtime_sources += files('clocks.c', 'files.c', 'jump_buffer.c', 'lasting.c', 'mappings.c',
  'memory.c', 'signals.c', 'threads.c', 'wiping.c')

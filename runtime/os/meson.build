runtime_sources += files('arena.c', 'clocks.c', 'credentials.c', 'files.c', 'fork.c',
  'jump_buffer.c', 'mappings.c', 'memory.c', 'paths.c', 'sampling.c', 'signals.c', 'spawn.c',
  'threads.c')

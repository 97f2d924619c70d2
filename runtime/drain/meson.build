runtime_sources += files('capabilities.c', 'directory.c', 'drain.c', 'exit_notes.c', 'header.c',
  'orphans.c', 'overlap.c', 'recent.c', 'ring_files.c', 'rounds.c', 'saver.c', 'segments.c',
  'stall.c', 'store.c', 'throttle.c')

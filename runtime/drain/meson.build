runtime_sources += files('directory.c', 'drain.c', 'overlap.c', 'rounds.c', 'saver.c', 'segments.c',
  'store.c', 'throttle.c')

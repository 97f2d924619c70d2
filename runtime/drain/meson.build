runtime_sources += files('block_writer.c', 'blocked_threads.c', 'collect.c', 'drain.c', 'helpers.c',
  'module_writer.c', 'overlap.c', 'pause.c', 'recent.c', 'run_delays.c', 'slow_calls.c',
  'snapshots.c', 'supply.c', 'throttle.c')

runtime_sources += files('api.c', 'append.c', 'calibrate.c', 'counting.c', 'exclusion.c', 'hooks.c',
  'judging.c', 'mark.c', 'paused_calls.c', 'slow_path.c', 'unwind.c')

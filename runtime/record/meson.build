runtime_sources += files('api.c', 'append.c', 'calibrate.c', 'exclusion.c', 'hooks.c',
  'paused_calls.c', 'region_cache.c', 'slow_path.c', 'switches.c', 'unwind.c')

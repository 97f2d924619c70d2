runtime_sources += files('blocked.c', 'frame_rules.c', 'frame_table.c', 'indirect.c',
  'perf_timers.c', 'sample.c', 'sampler.c', 'signal_stack.c')

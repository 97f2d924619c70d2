tool_sources += files('block.c', 'directory.c', 'event_curve.c', 'function.c', 'module.c',
  'process_file.c', 'query.c', 'records.c', 'request.c', 'ring_tail.c', 'timeline.c',
  'trace.c', 'walk.c', 'walk_idle.c', 'walk_parallel.c', 'walk_step.c', 'walk_summary.c')

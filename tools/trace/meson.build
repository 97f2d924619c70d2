tool_sources += files('block.c', 'block_index.c', 'call_joiner.c', 'directory.c', 'endings.c',
  'event_curve.c', 'function.c', 'keep_last.c', 'liveness.c', 'module.c', 'open.c', 'out_of_line.c', 'pair_map.c',
  'process_file.c', 'process_records.c', 'query.c', 'records.c', 'request.c', 'resolve.c',
  'ring_copy.c', 'ring_tail.c', 'sample_frames.c', 'sample_index.c', 'sample_paths.c',
  'sample_routes.c', 'site_routes.c', 'snapshots.c', 'tail_calls.c', 'thread_entry.c',
  'timeline.c', 'trace.c', 'under_survey.c',
  'untraced.c', 'values.c', 'walk.c', 'walk_batch.c', 'walk_cost.c', 'walk_divide.c', 'walk_idle.c',
  'walk_origin.c', 'walk_parallel.c', 'walk_samples.c', 'walk_stack.c', 'walk_step.c',
  'walk_survey.c', 'walk_thread.c', 'walk_under.c', 'walk_values.c', 'whole_call.c')

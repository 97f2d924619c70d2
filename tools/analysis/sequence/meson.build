tool_sources += files('episodes.c', 'line_queue.c', 'replay.c', 'replay_thread.c', 'slices.c',
  'timeline.c')

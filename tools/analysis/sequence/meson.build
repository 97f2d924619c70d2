tool_sources += files('line_queue.c', 'replay.c', 'replay_thread.c', 'slices.c', 'timeline.c')

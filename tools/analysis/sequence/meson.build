tool_sources += files('replay.c', 'replay_thread.c', 'slices.c', 'timeline.c')

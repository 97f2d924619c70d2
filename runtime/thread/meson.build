runtime_sources += files('counters.c', 'paused_stack.c', 'thread.c', 'threads.c')

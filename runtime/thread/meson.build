runtime_sources += files('counters.c', 'paused_stack.c', 'run_delay.c', 'thread.c', 'threads.c')

runtime_sources += files('paused_stack.c', 'thread.c', 'threads.c')

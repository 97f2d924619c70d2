runtime_sources += files('clock.c', 'coarse_clock.c', 'thread_clock.c')

runtime_sources += files('clock.c', 'coarse_clock.c')

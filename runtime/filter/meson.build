runtime_sources += files('cache.c', 'exclude.c', 'recording_mode.c')

common_sources += files('buffer.c', 'debug_paths.c', 'pattern.c', 'text.c')

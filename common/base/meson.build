common_sources += files('buffer.c', 'pattern.c', 'text.c')

common_sources += files('program_file.c', 'settings.c', 'untraced.c')

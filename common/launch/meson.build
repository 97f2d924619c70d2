common_sources += files('program_file.c', 'settings.c', 'system_path.c', 'untraced.c')

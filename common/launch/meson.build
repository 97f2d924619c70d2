common_sources += files('args_spec.c', 'program_file.c', 'settings.c', 'system_path.c',
  'untraced.c')

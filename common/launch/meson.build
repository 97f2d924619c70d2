common_sources += files('args_spec.c', 'disk_room.c', 'job.c', 'program_file.c', 'settings.c',
  'system_path.c', 'untraced.c')

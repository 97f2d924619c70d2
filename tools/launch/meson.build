program_sources += files('claim.c', 'environment.c', 'images.c', 'launcher.c', 'program.c', 'run_files.c',
  'sentinel.c', 'snapshot.c', 'summary.c')

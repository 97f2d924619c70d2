runtime_sources += files('budget.c', 'cache.c', 'exclude.c', 'patch_choice.c',
  'patterns.c', 'recording_mode.c')

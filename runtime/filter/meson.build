runtime_sources += files('budget.c', 'cache.c', 'captures.c', 'exclude.c', 'patch_choice.c',
  'patterns.c', 'recording_mode.c', 'snapshot_rules.c')

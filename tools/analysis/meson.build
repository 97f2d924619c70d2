tool_sources += files('activity.c', 'build_flags.c', 'choice.c', 'compare.c', 'counted.c', 'overview.c',
  'profile.c', 'ranks.c', 'sums.c')

subdir('calls')
subdir('diff')
subdir('locks')
subdir('order')
subdir('paths')
subdir('sequence')
subdir('source')
subdir('tune')

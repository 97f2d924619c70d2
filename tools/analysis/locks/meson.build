tool_sources += files('lock_events.c', 'lock_sites.c', 'lock_timeline.c', 'lock_waits.c',
  'locks.c')

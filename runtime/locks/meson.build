runtime_sources += files('events.c', 'holds.c', 'rebind.c', 'takers.c', 'waiters.c', 'wrappers.c')

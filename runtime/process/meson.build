runtime_sources += files('environment.c', 'identity.c', 'message.c', 'session.c', 'settings.c',
  'start.c', 'untraced.c', 'vfork.c')

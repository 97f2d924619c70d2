runtime_sources += files('next.c')
# Apart, because a test links the rest with a sanitizer that wraps the same functions.
wrapper_sources = files('endings.c', 'execs.c', 'jumps.c', 'loading.c', 'privileges.c',
  '../arch' / host_machine.cpu_family() + '_dlsym.S')

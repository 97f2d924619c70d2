runtime_sources += files('binding.c', 'fibers.c', 'next.c', 'start.c', 'vfork.c')
# Apart, because a test links the rest with a sanitizer that wraps the same functions.
wrapper_sources = files('endings.c', 'execs.c', 'jumps.c', 'loading.c', 'memory_locks.c',
  'privileges.c', 'waits.c', 'yield.c', '../arch' / host_machine.cpu_family() + '_dlsym.S')

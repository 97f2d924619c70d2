runtime_sources += files('binding.c', 'fibers.c', 'loading.c', 'next.c', 'start.c', 'vfork.c',
  'vfork_' + host_machine.cpu_family() + '.S')
# Apart, because a test links the rest with a sanitizer that wraps the same functions.
wrapper_sources = files('endings.c', 'execs.c', 'jumps.c', 'memory_locks.c', 'privileges.c',
  'signals.c', 'unwinding.c', 'waits.c', 'yield.c', 'loading_' + host_machine.cpu_family() + '.S')

runtime_sources += files('calls.c', 'near_memory.c', 'sites.c', 'values.c',
  'trampoline_' + host_machine.cpu_family() + '.S')

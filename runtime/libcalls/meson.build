runtime_sources += files('callee.c', 'calls.c', 'code.c', 'patch.c', 'sites.c',
  'trampoline_' + host_machine.cpu_family() + '.S')

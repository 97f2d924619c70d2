runtime_sources += files(host_machine.cpu_family() + '.S', host_machine.cpu_family() + '_vfork.S')

runtime_sources += files('cfi.c', 'kept_plans.c', 'known_names.c', 'parts.c', 'plan.c',
  'plan_layout.c', 'planner.c', 'survey.c')
foreach name : ['moved_code', 'scan', 'slot_uses']
  runtime_sources += files(name + '_' + host_machine.cpu_family() + '.c')
endforeach

if host_machine.cpu_family() == 'x86_64'
  zydis_path = run_command(cc.cmd_array(), '-print-file-name=libZydis.so',
    check: true).stdout().strip()
  if not (zydis_path.startswith('/')
      and cc.has_header_symbol('Zydis/Decoder.h', 'ZydisDecoderDecodeFull'))
    error('Zydis 4 is needed, as a shared library: install libzydis-dev')
  endif
  configure_file(output: 'zydis_path.h', configuration: {'ZYDIS_PATH': '"' + zydis_path + '"'})
  runtime_sources += files('shapes_x86_64.c', 'zydis.c')
endif
# For tests.
plan_and_below = runtime_sources

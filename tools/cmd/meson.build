# Each is `const struct command NAME_command` in NAME.c. The help lists them in this order.
commands = ['record', 'report', 'diff', 'tree', 'replay', 'calls', 'annotate', 'order', 'tune',
  'export', 'view', 'top', 'info', 'flags', 'pause', 'resume']

command_sources = files('info_data.c', 'info_text.c', 'record_directory.c', 'record_launch.c', 'record_notes.c',
  'record_settings.c', 'record_summary.c', 'record_witness.c', 'report_measures.c',
  'report_names.c', 'report_table.c')

command_list = ''
foreach command : commands
  command_sources += files(command + '.c')
  command_list += ' X(@0@)'.format(command)
endforeach
configure_file(output: 'commands.h', configuration: {'DWELL_COMMANDS(X)': command_list})

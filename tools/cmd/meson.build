# Each is `const struct command NAME_command` in NAME.c. The help lists them in this order.
commands = ['record', 'report', 'diff', 'tree', 'replay', 'calls', 'annotate', 'order', 'tune',
  'export', 'view', 'top', 'info', 'flags', 'pause', 'resume']

command_list = ''
foreach command : commands
  program_sources += files(command + '.c')
  command_list += ' X(@0@)'.format(command)
endforeach
configure_file(output: 'commands.h', configuration: {'DWELL_COMMANDS(X)': command_list})

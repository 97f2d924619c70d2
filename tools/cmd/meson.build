# Each is `const struct command NAME_command` in NAME.c. The help lists them in this order.
commands = ['record', 'report', 'diff', 'tree', 'replay', 'calls', 'locks', 'annotate', 'order',
  'tune', 'export', 'view', 'top', 'info', 'flags', 'pause', 'resume', 'snapshot']

# The runtime runs this one. The help, the manual pages and completion leave it out.
program_sources += files('plan_values.c')

command_list = ''
foreach command : commands
  program_sources += files(command + '.c')
  command_list += ' X(@0@)'.format(command)
endforeach
configure_file(output: 'commands.h', configuration: {'DWELL_COMMANDS(X)': command_list})

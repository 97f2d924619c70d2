# Each is `const struct command NAME_command` in NAME.c. The help lists them in this order.
all_commands = ['record', 'report', 'diff', 'tree', 'replay', 'calls', 'annotate', 'order', 'tune',
  'export', 'view', 'top', 'info', 'flags', 'pause', 'resume']

commands = []
command_list = ''
foreach command : all_commands
  if import('fs').exists(command + '.c')
    commands += command
    command_list += ' X(@0@)'.format(command)
  endif
endforeach

configure_file(output: 'commands.h', configuration: {'DWELL_COMMANDS(X)': command_list})
command_sources = files(run_command('find', '.', '-name', '*.c', check: true).stdout().split())

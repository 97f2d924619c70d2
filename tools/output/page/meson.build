tool_sources += files('column_table.c', 'diff_data.c', 'document.c', 'function_table.c',
  'source_data.c', 'timeline_data.c', 'trace_data.c')

# The scripts share one scope, and run in this order.
page_scripts = files('data.js', 'format.js', 'dom.js', 'colour.js', 'flame.js', 'table.js',
  'lanes.js', 'timeline_painter.js', 'timeline.js', 'inspector.js', 'shell.js', 'trace_page.js',
  'diff_page.js', 'main.js')
page_parts = {
  'page_markup': files('page.html'),
  'page_style': files('theme.css', 'layout.css', 'charts.css', 'tables.css'),
  'page_script': page_scripts,
}

foreach name, parts : page_parts
  tool_sources += custom_target(name, input: parts, output: name + '.c', capture: true,
    command: [find_program('embed.sh'), name, '@INPUT@'])
endforeach

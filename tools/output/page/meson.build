tool_sources += files('column_table.c', 'diff_data.c', 'document.c', 'function_table.c',
  'source_data.c', 'timeline_data.c', 'trace_data.c')

# The scripts share one scope, and run in this order.
page_scripts = files('data.js', 'spans.js', 'format.js', 'names.js', 'address.js', 'dom.js',
  'colour.js', 'heading.js', 'flame.js', 'table.js', 'inspector.js', 'shell.js', 'lanes.js',
  'trace_tables.js', 'trace_columns.js', 'trace_flame.js', 'histogram.js', 'function_sections.js',
  'time_range.js', 'chosen_call.js', 'lane_layout.js', 'timeline_painter.js', 'timeline.js',
  'timeline_input.js', 'server.js', 'range_loader.js', 'source_panel.js', 'trace_page.js',
  'diff_page.js', 'main.js')
page_parts = {
  'page_markup': files('page.html'),
  'page_style': files('theme.css', 'layout.css', 'charts.css', 'tables.css', 'inspector.css'),
  'page_script': page_scripts,
}

foreach name, parts : page_parts
  tool_sources += custom_target(name, input: parts, output: name + '.c', capture: true,
    command: [find_program('embed.sh'), name, '@INPUT@'])
endforeach

test_includes = [tool_includes, include_directories('unit', '../runtime')]

# What the tests need beside the tools: made-up traces, and the parts of the runtime that stand
# alone.
test_library = static_library('dwelltest',
  'unit/synthetic.c', '../runtime/os/jump_buffer.c',
  include_directories: test_includes, dependencies: tool_dependencies, build_by_default: false)

foreach name : ['fibers', 'correction', 'counted', 'diff', 'division', 'gcc_name', 'histograms',
    'jump_buffer', 'names', 'statistics', 'table', 'verdicts', 'walk']
  test(name, executable(name + '_test', 'unit' / name + '_test.c',
    include_directories: test_includes, dependencies: tool_dependencies,
    link_with: [test_library, tool_library], build_by_default: false),
    protocol: 'tap', timeout: 120)
endforeach

# The planner, with the folders below it.
plan_library = static_library('dwellplan', 'unit/plan_checks.c', plan_and_below, common_sources,
  include_directories: runtime_includes, build_by_default: false)
plan_dependency = declare_dependency(link_with: plan_library,
  include_directories: [runtime_includes, include_directories('unit')],
  dependencies: dependency('glib-2.0'))
test('kept_plans', executable('kept_plans_test', 'unit/kept_plans_test.c',
  dependencies: plan_dependency, build_by_default: false), protocol: 'tap')

if get_option('fuzzers')
  foreach name : ['kept_plan', 'planner']
    executable(name + '_fuzzer', 'fuzz' / name + '_fuzzer.c', dependencies: plan_dependency,
      link_args: '-fsanitize=fuzzer', build_by_default: false)
  endforeach
  # Sanitizers are slow to compile, so this leaves out the layers that the fuzzers do not reach.
  fuzzed_library = static_library('dwellfuzzed', analysis_and_below, common_sources,
    decoder_sources, '../tools/output/text.c', '../tools/output/text_shorten.c',
    '../tools/output/json_values.c', '../tools/output/values.c',
    include_directories: tool_includes, dependencies: tool_dependencies, build_by_default: false)
  foreach name : ['reader', 'text']
    executable(name + '_fuzzer', 'fuzz' / name + '_fuzzer.c',
      include_directories: test_includes, dependencies: tool_dependencies,
      link_with: [test_library, fuzzed_library], link_args: '-fsanitize=fuzzer',
      build_by_default: false)
  endforeach
endif

# The runtime inside programs, under ThreadSanitizer: see e2e/test_races.py.
sanitized_runtime = static_library('sanitized_runtime',
  'unit/sanitized_drain.c', runtime_sources, common_sources,
  include_directories: runtime_includes, dependencies: [demangler, dependency('libzstd')],
  override_options: ['b_sanitize=thread', 'optimization=1'],
  c_args: cc.get_supported_arguments('-Wno-tsan'), build_by_default: false)
sanitized = []
# The runtime does not patch its own module, so `host` loads the code that is to be patched.
foreach name, folder : {'busy_threads': 'ring', 'switching': 'ring', 'lifetimes': 'threads',
    'host': 'exact'}
  sanitized += executable('sanitized_' + name, link_whole: [sanitized_runtime,
      static_library(name, 'programs' / folder / name + '.c',
        c_args: name == 'host' ? [] : '-finstrument-functions',
        include_directories: shared_headers, build_by_default: false)],
    dependencies: dependency('threads'),
    link_args: runtime_layout + '-Wl,--wrap=dwell_resize_memory,--wrap=os_claim_sample_signal',
    override_options: 'b_sanitize=thread', export_dynamic: true, build_by_default: false)
endforeach
alias_target('sanitized', sanitized)

# With -Db_sanitize, any report fails the test that caused it.
sanitizers = get_option('b_sanitize')
if sanitizers == 'none'
  subdir_done()
endif

suppressions = 'suppressions="' + meson.current_source_dir() / '@0@.supp"'
# The sanitizers' guess at where glibc keeps a dlopen'ed library's thread-local data can crash them.
common_options = 'intercept_tls_get_addr=0:allocator_may_return_null=1'

# GLib has no frame pointers, so only the slow unwinder can tell its leaks from ours. The caller's
# own options come after these, and so override them.
test_env.prepend('ASAN_OPTIONS', common_options + ':fast_unwind_on_malloc=0:malloc_context_size=10')
test_env.set('LSAN_OPTIONS', suppressions.format('leak') + ':print_suppressions=0')
test_env.set('UBSAN_OPTIONS', 'halt_on_error=1:print_stacktrace=1')
test_env.set('TSAN_OPTIONS', suppressions.format('thread')
  + ':halt_on_error=1:atexit_sleep_ms=0:' + common_options)

if sanitizers == 'thread'
  test_deps += declare_dependency(link_whole: static_library('glib-for-tsan', 'glib-for-tsan.c',
    c_args: '-fno-sanitize=all',
    dependencies: gst_dep))
endif

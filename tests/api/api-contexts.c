/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The public API's contexts and guards, and their misuse. */
#include "support/application.h"

static void
a_device_has_one_context_and_it_is_the_primary_one (void)
{
  g_autoptr (GError) error = NULL;
  CudapipeContext *context = shared_context ();
  g_autoptr (CudapipeContext) again = cudapipe_context_get_for_device (0, &error);
  CUcontext primary = NULL;

  assert_cuda (cuDevicePrimaryCtxRetain, &primary, 0);
  g_autoptr (CudapipeContext) wrapped = cudapipe_context_wrap (primary, NULL, NULL, &error);
  assert_cuda (cuDevicePrimaryCtxRelease, 0);

  fail_unless (again == context && wrapped == context);
  fail_unless (cudapipe_context_get_handle (context) == primary);
  assert_equals_int (cudapipe_context_get_device_id (context), 0);
  fail_unless (current_context () == NULL);
}

static void
elements_and_buffers_give_their_context (void)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (CudapipeContext) own = new_private_context ();
  g_autoptr (Playback) playback = playback_new (
      "numberedsrc name=source ! cudapipeupload name=up ! " ON_GPU " ! appsink name=sink");
  GstElement *upload = child_named (playback, "up");
  g_autoptr (GstSample) sample = NULL;

  assert_refused (cudapipe_context_get_for_element (upload, &error), MISUSE, "until it is READY");
  assert_refused (cudapipe_context_get_for_element (child_named (playback, "source"), &error),
      MISUSE, "source is not");
  cudapipe_context_give_to (own, playback);
  playback_set_state (playback, GST_STATE_PAUSED);
  g_signal_emit_by_name (child_named (playback, "sink"), "pull-preroll", &sample);

  g_autoptr (CudapipeContext) of_element = cudapipe_context_get_for_element (upload, &error);
  g_autoptr (CudapipeContext) of_buffer =
      cudapipe_context_get_for_buffer (gst_sample_get_buffer (sample), &error);
  fail_unless (of_element == own && of_buffer == own);
  assert_counted (COUNT (CONTEXTS_CREATED) == 1);
  assert_numbered (gst_sample_get_buffer (sample), gst_sample_get_caps (sample), 0);
}

static void
count_call (gpointer count)
{
  g_atomic_int_inc ((int *) count);
}

static void
a_wrapped_context_is_released_after_its_last_frame (void)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GstCaps) caps = device_caps ("GRAY8", 64, 4);
  CudapipeContext *own = new_private_context ();
  int n_released = 0;
  GstBuffer *buffer = NULL;

  g_object_unref (
      cudapipe_context_wrap (cudapipe_context_get_handle (own), count_call, &n_released, &error));
  GstBufferPool *pool = cudapipe_buffer_pool_new (own, caps, &error);
  assert_equals_int (gst_buffer_pool_acquire_buffer (pool, &buffer, NULL), GST_FLOW_OK);
  gst_object_unref (pool);
  g_object_unref (own);
  cudapipe_wait_for_cleanup ();
  assert_equals_int (n_released, 0);

  gst_buffer_unref (buffer);
  cudapipe_wait_for_cleanup ();
  assert_equals_int (n_released, 1);
}

static void
what_is_not_a_context_is_refused (void)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GstBuffer) in_system_memory = gst_buffer_new_allocate (NULL, 16, NULL);
  int n_released = 0;

  audit_at_exit ();
  assert_refused (
      cudapipe_context_get_for_device (99, &error), UNAVAILABLE, "The devices are: 0 (");
  assert_refused (cudapipe_context_get_for_device (-1, &error), UNAVAILABLE, "no CUDA device -1");
  assert_refused (cudapipe_context_wrap (NULL, count_call, &n_released, &error), MISUSE, "is NULL");
  assert_refused (
      cudapipe_context_get_for_buffer (in_system_memory, &error), MISUSE, "system memory");
  assert_equals_int (n_released, 0);
}

static void
guards_nest_and_leave_the_thread_as_it_was (void)
{
  g_autoptr (GError) error = NULL;
  CudapipeContext *primary = shared_context (), *own = new_private_context ();
  {
    g_auto (CudapipeGuard) outer = CUDAPIPE_GUARD_INIT;
    assert_ok (cudapipe_guard_enter (&outer, primary, &error));
    {
      g_auto (CudapipeGuard) inner = CUDAPIPE_GUARD_INIT;
      CUcontext handle = cudapipe_context_get_handle (own);

      assert_ok (cudapipe_guard_enter (&inner, own, &error));
      assert_refused (
          cudapipe_guard_enter (&inner, primary, &error), MISUSE, "already been entered");
      g_object_unref (own);
      fail_unless (current_context () == handle);
      assert_cuda (cuCtxSynchronize);
    }
    fail_unless (current_context () == cudapipe_context_get_handle (primary));
    cudapipe_guard_leave (&outer);
    fail_unless (current_context () == NULL);
  }
  fail_unless (current_context () == NULL);
}

static gpointer
pop_without_a_push (gpointer context)
{
  g_autoptr (GError) error = NULL;

  assert_refused (cudapipe_context_pop (context, &error), MISUSE, "has pushed no context");
  return NULL;
}

static void
an_unbalanced_pop_changes_nothing (void)
{
  g_autoptr (GError) error = NULL;
  CudapipeContext *primary = shared_context ();
  g_autoptr (CudapipeContext) own = new_private_context ();

  assert_ok (cudapipe_context_push (primary, &error));
  g_thread_join (g_thread_new ("other", pop_without_a_push, primary));
  assert_ok (cudapipe_context_push (own, &error));
  assert_refused (cudapipe_context_pop (primary, &error), MISUSE, "Unbalanced pop");
  fail_unless (current_context () == cudapipe_context_get_handle (own));
  assert_ok (cudapipe_context_pop (own, &error));

  assert_cuda (cuCtxPushCurrent, cudapipe_context_get_handle (own));
  assert_refused (cudapipe_context_pop (primary, &error), MISUSE, "another context");
  assert_cuda (cuCtxPopCurrent, NULL);

  assert_ok (cudapipe_context_pop (primary, &error));
  pop_without_a_push (primary);
  fail_unless (current_context () == NULL);
}

static gpointer
push_and_end (gpointer context)
{
  return GINT_TO_POINTER (cudapipe_context_push (context, NULL));
}

static void
a_thread_may_end_with_a_context_pushed (void)
{
  CudapipeContext *own = new_private_context ();

  g_object_add_weak_pointer (G_OBJECT (own), (gpointer *) &own);
  fail_unless (g_thread_join (g_thread_new ("forgetful", push_and_end, own)) != NULL);
  g_object_unref (own);
  fail_unless (own == NULL);
}

TEST_MAIN (TEST (a_device_has_one_context_and_it_is_the_primary_one),
    TEST (elements_and_buffers_give_their_context),
    TEST (a_wrapped_context_is_released_after_its_last_frame),
    TEST (what_is_not_a_context_is_refused), TEST (guards_nest_and_leave_the_thread_as_it_was),
    TEST (an_unbalanced_pop_changes_nothing), TEST (a_thread_may_end_with_a_context_pushed))

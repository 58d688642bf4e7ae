/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The cudapipe command: reads its arguments, and runs a subcommand. */
#include "commands.h"

#include <gst/gst.h>
#include <locale.h>
#include <stdio.h>

#define EXIT_USAGE 2

static const char usage[] =
    "Usage: cudapipe COMMAND\n"
    "\n"
    "  effects [NAME...]            Lists the built-in effects and their parameters.\n"
    "  check [--arch N] FILE...     Compiles a kernel, or reads a table or an image, and says "
    "what\n"
    "                               it declares. Needs no GPU.\n"
    "  compile [--arch N] FILE -o OUTPUT\n"
    "                               Compiles a frame kernel to OUTPUT, a .ptx or .cubin file.\n"
    "  info                         Reports the driver, the devices, NVRTC and the elements.\n"
    "\n"
    "N is a compute capability without its point, such as 86.\n";

static const struct {
  const char *name;
  gboolean (*run) (const Arguments *arguments, GError **error);
  guint min_operands, max_operands;
  gboolean has_output;
} commands[] = {
  { "effects", command_effects, 0, G_MAXUINT },
  { "check", command_check, 1, G_MAXUINT },
  { "compile", command_compile, 1, 1, TRUE },
  { "info", command_info, 0, 0 },
};

static int
fail_usage (const char *problem)
{
  fprintf (stderr, "cudapipe: %s\n\n%s", problem, usage);
  return EXIT_USAGE;
}

static int
run (const char *name, const Arguments *arguments)
{
  guint n_operands = g_strv_length (arguments->operands);
  g_autoptr (GError) error = NULL;

  for (guint i = 0; i < G_N_ELEMENTS (commands); i++) {
    if (!g_str_equal (name, commands[i].name))
      continue;
    if (n_operands < commands[i].min_operands || n_operands > commands[i].max_operands ||
        (arguments->output != NULL) != commands[i].has_output)
      return fail_usage ("the arguments do not suit that command");
    if (commands[i].run (arguments, &error))
      return EXIT_SUCCESS;
    fprintf (stderr, "%s\n", error->message);
    return EXIT_FAILURE;
  }
  return fail_usage ("there is no such command");
}

int
main (int argc, char **argv)
{
  Arguments arguments = { 0 };
  g_auto (GStrv) words = NULL;
  g_autofree char *output = NULL;
  gboolean help = FALSE, version = FALSE;
  const GOptionEntry options[] = {
    { "arch", 0, 0, G_OPTION_ARG_INT, &arguments.architecture },
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &output },
    { "help", 'h', 0, G_OPTION_ARG_NONE, &help },
    { "version", 0, 0, G_OPTION_ARG_NONE, &version },
    { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &words },
    { NULL },
  };
  g_autoptr (GOptionContext) context = g_option_context_new (NULL);
  g_autoptr (GError) error = NULL;

  setlocale (LC_ALL, "");
  g_option_context_set_help_enabled (context, FALSE);
  g_option_context_add_main_entries (context, options, NULL);
  if (!g_option_context_parse (context, &argc, &argv, &error))
    return fail_usage (error->message);
  if (help || version) {
    fputs (help ? usage : "cudapipe " CUDAPIPE_VERSION "\n", stdout);
    return EXIT_SUCCESS;
  }
  if (!words)
    return fail_usage ("a command is needed");

  arguments.operands = words + 1;
  arguments.output = output;
  return run (words[0], &arguments);
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "render/graphics/labels.h"

#include <glib-object.h>

#if HAVE_PANGO
#include <pango/pangocairo.h>
#endif

/* Labels that hold a score or a track's number never stop coming. */
#define MAX_KEPT_BYTES (16 << 20)

struct CudapipeLabeller {
  GObject *layout;     /* a PangoLayout, from the first label on */
  GHashTable *bitmaps; /* by size and text */
  gsize kept_bytes;
};

gboolean
cudapipe_labels_are_available (void)
{
  return HAVE_PANGO;
}

CudapipeLabeller *
cudapipe_labeller_new (void)
{
  CudapipeLabeller *labeller = g_new0 (CudapipeLabeller, 1);

  labeller->bitmaps = g_hash_table_new_full (
      g_str_hash, g_str_equal, g_free, (GDestroyNotify) cudapipe_bitmap_unref);
  return labeller;
}

void
cudapipe_labeller_free (CudapipeLabeller *labeller)
{
  g_clear_object (&labeller->layout);
  g_hash_table_unref (labeller->bitmaps);
  g_free (labeller);
}

#if HAVE_PANGO

/* The default font map belongs to one thread, so this has its own. */
static PangoLayout *
get_layout (CudapipeLabeller *labeller)
{
  if (!labeller->layout) {
    g_autoptr (GObject) fonts = G_OBJECT (pango_cairo_font_map_new ());
    g_autoptr (GObject) context = G_OBJECT (pango_font_map_create_context (PANGO_FONT_MAP (fonts)));
    cairo_font_options_t *options = cairo_font_options_create ();

    cairo_font_options_set_antialias (options, CAIRO_ANTIALIAS_GRAY);
    pango_cairo_context_set_font_options (PANGO_CONTEXT (context), options);
    cairo_font_options_destroy (options);
    labeller->layout = G_OBJECT (pango_layout_new (PANGO_CONTEXT (context)));
    pango_layout_set_single_paragraph_mode (PANGO_LAYOUT (labeller->layout), TRUE);
  }
  return PANGO_LAYOUT (labeller->layout);
}

static CudapipeBitmap *
draw_text (CudapipeLabeller *labeller, const char *text, int size)
{
  PangoLayout *layout = get_layout (labeller);
  PangoFontDescription *font = pango_font_description_from_string ("Sans");
  int width, height, margin = (size + 3) / 4;

  pango_font_description_set_absolute_size (font, size * PANGO_SCALE);
  pango_layout_set_font_description (layout, font);
  pango_font_description_free (font);
  pango_layout_set_text (layout, text, -1);
  pango_layout_get_pixel_size (layout, &width, &height);

  CudapipeBitmap *bitmap = cudapipe_bitmap_new (width + 2 * margin, height, TRUE, NULL);
  if (!bitmap)
    return NULL;
  cairo_surface_t *surface = cairo_image_surface_create_for_data ((guint8 *) bitmap->pixels,
      CAIRO_FORMAT_ARGB32, bitmap->width, bitmap->height, 4 * bitmap->width);
  cairo_t *cairo = cairo_create (surface);

  cairo_set_source_rgb (cairo, 1, 1, 1);
  cairo_move_to (cairo, margin, 0);
  pango_cairo_show_layout (cairo, layout);
  cairo_destroy (cairo);
  cairo_surface_destroy (surface);
  return bitmap;
}

#else

static CudapipeBitmap *
draw_text (CudapipeLabeller *labeller, const char *text, int size)
{
  return NULL;
}

#endif

CudapipeBitmap *
cudapipe_labeller_render (CudapipeLabeller *labeller, const char *text, int size)
{
  /* A character has at most four bytes. */
  g_autofree char *valid =
      g_utf8_make_valid (text, strnlen (text, (gsize) 4 * CUDAPIPE_MAX_LABEL_CHARACTERS));

  if (g_utf8_strlen (valid, -1) > CUDAPIPE_MAX_LABEL_CHARACTERS)
    *g_utf8_offset_to_pointer (valid, CUDAPIPE_MAX_LABEL_CHARACTERS) = '\0';
  g_autofree char *key = g_strdup_printf ("%d %s", size, valid);
  CudapipeBitmap *bitmap = g_hash_table_lookup (labeller->bitmaps, key);

  if (bitmap || !*valid)
    return bitmap;
  bitmap = draw_text (labeller, valid, CLAMP (size, 1, CUDAPIPE_MAX_LABEL_SIZE));
  if (!bitmap)
    return NULL;
  if (labeller->kept_bytes > MAX_KEPT_BYTES) {
    g_hash_table_remove_all (labeller->bitmaps);
    labeller->kept_bytes = 0;
  }
  labeller->kept_bytes += cudapipe_bitmap_size (bitmap);
  g_hash_table_insert (labeller->bitmaps, g_steal_pointer (&key), bitmap);
  return bitmap;
}
